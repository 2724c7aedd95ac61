"""Each command and the Python API beside its peer, in one run: python -m benchmarks.speed [PART...]

`live` starts a PulseAudio server of its own.
`sleep`, a corpus of SLEEP's size, runs only when it is named.
"""

import os
import pty
import subprocess
import sys
import threading
import time
from datetime import date
from functools import partial

import faiss
import numpy as np
import psutil
from sklearn.cluster import MiniBatchKMeans
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.common import EMODB, RATE, SCRATCH, hiss, read, table
from benchmarks.streams import chapter, speakers
from benchmarks.timing import (
    ENVIRONMENT,
    HOME,
    OURS,
    PEER,
    cold,
    large_model,
    speech_file,
    stopwatch,
    timed,
    varied_corpus,
    years_profile,
)
from monitor import Monitor, Profile, load_model
from monitor.features.bags.search import DEPTH, LANES, nearest, pack
from monitor.features.fisher import moments_of
from monitor.frontend.chain import describe_clip
from monitor.frontend.settings import FrontEndSettings
from monitor.model.file import STARTER
from monitor.shifts.review import midnight
from monitor.storage.history import History
from tests.support import history_rows, moment
from tests.virtual_microphone import sound_server
from training.features.kmeans import learn_codebook
from training.features.mixtures import learn_mixtures

HOUR = 3600
PEER_SECONDS = 600  # the two-pass peer holds a whole file in memory and slows on long ones; this flatters it
LIVE_SECONDS = 30
SLEEP_CLIPS = 16_462
PEER_SEEDS = 2  # its members cost the same each, so ten are five times this


def row(work, ours, peer, unit, note=""):
    return work, f"{ours:.3g} {unit}", f"{peer:.3g} {unit}", f"{peer / ours:.2f}", note


def standard_frames():
    frames = describe_clip(read(speech_file(PEER_SECONDS)), FrontEndSettings()).values
    return (frames - frames.mean(axis=0)) / frames.std(axis=0)


def words():
    frames, rng = standard_frames(), np.random.default_rng(0)
    for size in (512, 4096):
        books = np.stack(
            [
                np.hsplit(frames[6000 + rng.choice(len(frames) - 6000, size, replace=False)], 2)[at % 2]
                for at in range(20)
            ]
        )
        packed, found = pack(books), peers.indexes(books)
        for block in (50, 6000):
            blocks = np.split(frames[:6000], 6000 // block)
            ours, mine = stopwatch(lambda b=blocks, p=packed: [nearest(one, p, 5) for one in b])
            peer, theirs = stopwatch(lambda b=blocks, f=found: [peers.search(f, one, 5) for one in b], 2)
            same = np.mean(np.concatenate(mine) == np.concatenate([np.stack(one, axis=1) for one in theirs]))
            note = f"{same:.3%} the same; {LANES // 2} lanes of {DEPTH}"
            yield row(
                f"Nearest words, 10 x 2 x {size}, blocks of {block}; faiss", ours / 0.06, peer / 0.06, "ms/s", note
            )


def codebooks():
    frames = np.ascontiguousarray(standard_frames()[:, :65])

    def with_faiss(sample, size):
        means = faiss.Kmeans(65, size, niter=10, min_points_per_centroid=1)
        means.train(sample)
        return means.centroids

    def with_sklearn(sample, size):
        return MiniBatchKMeans(size, n_init=1, random_state=0).fit(sample).cluster_centers_

    def with_ours(sample, size):
        return learn_codebook(sample, size, method="kmeans++", iterations=10, rng=np.random.default_rng(0))

    with_ours(frames[:99], 9)
    for size in (512, 4096):
        sample = frames[: 64 * size]
        runs = [stopwatch(partial(method, sample, size), 1) for method in (with_ours, with_faiss, with_sklearn)]
        errors = [faiss.knn(sample, centres, 1)[0].mean() for _, centres in runs]
        note = "distortion {:.2f}; faiss {:.2f}, scikit-learn {:.2f}".format(*errors)
        yield row(
            f"Codebook of {size}; the faster of faiss and scikit-learn",
            runs[0][0],
            min(runs[1][0], runs[2][0]),
            "s",
            note,
        )


def with_a_profile(floor):
    """One reader throughout, so that the speaker filter lets the speech through."""
    import soundfile

    reader = max(speakers("chapters", "train"), key=len)
    talk, path = np.concatenate([chapter(sound) for sound in reader[1:]]), SCRATCH / "reader.wav"
    soundfile.write(path, np.resize(talk, HOUR * RATE), RATE)
    timed(*OURS, "calibrate", "--replace", "--file", reader[0].path, "--profile", "reader")
    cost = timed(*OURS, "replay", path, "--speed", "max", "--json", "--profile", "reader", "--keep")
    yield row("`replay --keep` with a profile, an hour, CPU; a bare stream", 1000 * cost.cpu / HOUR, floor, "ms/s")


def streams():
    def rate(cost, seconds=HOUR):
        return 1000 * cost.cpu / seconds

    bare = timed(*PEER, "bare", hour := speech_file(HOUR))
    floor = rate(bare)
    yield from with_a_profile(floor)
    for name, model in (("starter", STARTER), ("10 x 2 x 4096", large_model())):
        peer = rate(timed(*PEER, "score", model, speech_file(PEER_SECONDS)), PEER_SECONDS)
        for command in (("replay", "--speed", "max", "--json"), ("score",)):
            cost = timed(*OURS, *command, hour, "--model", model)
            note = f"{rate(cost) / floor:.2f} times a bare stream's {floor:.2f} ms/s; {cost.megabytes:.0f} MB"
            yield row(f"`{command[0]}`, {name}, an hour, CPU; two passes and faiss", rate(cost), peer, "ms/s", note)
            yield row("The same by the clock; a bare stream", cost.wall, bare.wall, "s")


def clips():
    folder = varied_corpus(1000).parent
    paths = [folder / f"{at}.wav" for at in range(1000)]
    for some, name, repeats in ((paths[:1], "one clip", 3), (paths, "1,000 clips", 1)):
        ours, peer = (
            timed(*command, *some, repeats=repeats) for command in ((*OURS, "score"), (*PEER, "score", STARTER))
        )
        yield row(
            f"`score`, {name}; the same peer on every core", ours.wall, peer.wall, "s", f"{ours.megabytes:.0f} MB"
        )


def api():
    samples = read(speech_file(60))

    def push(block):
        start = time.process_time()
        with Monitor() as monitor:
            for at in range(0, len(samples), block):
                monitor.push(samples[at : at + block])
        return (time.process_time() - start) / 0.06

    push(len(samples))
    yield row(
        "`Monitor.push`, blocks of 0.1 s, CPU; one block of a minute", push(RATE // 10), push(len(samples)), "ms/s"
    )
    model = load_model()
    (features,) = model.running
    found = features.quantiser.words(standard_frames())

    def readings(seconds):
        window = features.window(100 * seconds)
        window.push(found[:30_000])
        blocks = np.split(found[:50_000], 1000)
        return stopwatch(lambda: [(window.push(one), model.unclipped_value([window.vector()])) for one in blocks])[0]

    yield row("A reading, 300 s window; a 5 s one", 1000 * readings(300), 1000 * readings(5), "µs")


def start():
    floor = timed(sys.executable, "-c", "import opensmile, numba", repeats=5).wall
    for name, command in (
        ("`replay` of 1 s, start to end", ("replay", speech_file(1), "--speed", "max")),
        ("`--help`", ("--help",)),
    ):
        yield row(f"{name}; `import opensmile, numba`", timed(*OURS, *command, repeats=5).wall, floor, "s")


def live():
    import soundfile

    def discard(terminal):
        while os.read(terminal, 2**16):
            pass

    def cost(command, sound):
        ours, theirs = pty.openpty()
        threading.Thread(target=discard, args=(ours,), daemon=True).start()
        env = ENVIRONMENT | {
            "TERM": "xterm",
            "COLUMNS": "80",
            "LINES": "24",
            "PULSE_SERVER": os.environ["PULSE_SERVER"],
        }
        player = subprocess.Popen(["paplay", sound])
        process = psutil.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=env)
        time.sleep(4)
        before = sum(process.cpu_times()[:4])
        time.sleep(LIVE_SECONDS)
        figures = 1000 * (sum(process.cpu_times()[:4]) - before) / LIVE_SECONDS, process.memory_info().rss / 2**20
        for one in (process, player):
            one.kill()
            one.wait()
        return figures

    soundfile.write(SCRATCH / "room.wav", hiss(60, 1e-3), RATE)
    timed(*OURS, "calibrate", "--replace", "--file", speech_file(30))
    gauge = [*OURS, "--any-voice"]  # with its history and its learning; the speech is several readers'
    with sound_server():
        speech, megabytes = cost(gauge, speech_file(60))
        floor, quiet = cost([*PEER, "bare_live"], speech_file(60))[0], cost(gauge, SCRATCH / "room.wav")[0]
    yield row(
        "`live` in speech, calibrated and drawn, CPU; bare sounddevice and openSMILE",
        speech,
        floor,
        "ms/s",
        f"{megabytes:.0f} MB",
    )
    yield row("`live` in a quiet room, CPU; in speech", quiet, speech, "ms/s")


def personal():
    costs = {}
    os.environ["SLEEPGAUGE_HOME"] = str(HOME)
    for days in (7, 365):
        History.erase_all()
        times = midnight(date(2026, 1, 1)) + np.add.outer(86_400 * np.arange(days), 79_200 + 12.0 * np.arange(2400))
        History("default").save(history_rows(moment(time, 50, seconds=12) for time in times.ravel().tolist()))
        costs[days] = [
            timed(*OURS, "report", "--days", span, "--html", SCRATCH / "r.html", repeats=2).wall for span in (1, days)
        ]
    yield row("`report` of a day, in a year of history; in a week", costs[365][0], costs[7][0], "s")
    yield row("`report` of the whole year; of the whole week", costs[365][1], costs[7][1], "s")
    Profile.erase_all()
    for command in (("calibrate",), ("checkin", "--kss", "3")):
        yield (
            f"`{command[0]} --file`, a minute",
            f"{timed(*OURS, *command, '--file', speech_file(60)).wall:.2f} s",
            "",
            "",
            "",
        )


def profiles():
    years_profile()
    timed(*OURS, "calibrate", "--replace", "--file", speech_file(30), "--profile", "new")
    command = (*OURS, "replay", speech_file(1), "--speed", "max", "--profile")
    year, new = (timed(*command, name, repeats=5) for name in ("year", "new"))
    yield row(
        "A start with a year's profile; a new one",
        year.wall,
        new.wall,
        "s",
        f"{year.megabytes:.0f} MB; {new.megabytes:.0f}",
    )
    yield row(
        "`status`; Python alone",
        timed(*OURS, "status", repeats=9).wall,
        timed(sys.executable, "-c", "0", repeats=9).wall,
        "s",
    )


def fisher():
    """Both mixtures with 20 iterations, and then the vector of each 4 s."""
    frames = standard_frames().clip(-5, 5)
    clips, ones = np.array_split(frames, len(frames) // 400), np.ones(130, np.float32)

    def ours(size):
        mixtures = learn_mixtures(moments_of(frames, 0 * ones, ones), size, 20, 0)
        return [mixtures.gradients(mixtures.sums(moments_of(clip, 0 * ones, ones))) for clip in clips]

    for size in (32, 128):
        theirs = stopwatch(partial(peers.fisher_vectors, frames, clips, size), 1)[0]
        yield row(
            f"Fisher vectors, 2 x {size}, ten minutes; scikit-learn and NumPy",
            stopwatch(partial(ours, size), 2)[0],
            theirs,
            "s",
        )


def baselines():
    ours = cold(
        "train", "compare19", "--set", "systems=functionals,boaw", "--data", EMODB, "--out", SCRATCH / "b.model"
    )
    peer = timed(*PEER, "baselines", EMODB)
    yield row(
        "`train`, functionals and BoAW on EmoDB; a plain script", ours.wall, peer.wall, "s", f"{ours.megabytes:.0f} MB"
    )
    for command in (("evaluate", "starter"), ("features", "--model", "starter", "--bags", SCRATCH / "bags.csv")):
        yield f"`{command[0]}` on EmoDB", f"{cold(*command, '--data', EMODB).wall:.1f} s", "", "", ""


def vetrab(count):
    cost = cold("train", "vetrab", "--data", varied_corpus(count), "--out", SCRATCH / "v.model")
    return cost, load_model(SCRATCH / "v.model").card.metrics["test"]["spearman"]


def tenth():
    ours, spearman = vetrab(SLEEP_CLIPS // 10)
    llds, members, theirs = map(
        float, timed(*PEER, "ensemble", varied_corpus(SLEEP_CLIPS // 10), PEER_SEEDS).output.split()
    )
    note = f"Spearman {spearman:.3f}, peer {theirs:.3f}; {ours.megabytes:.0f} MB"
    yield row("`train vetrab`, 1,646 clips; a plain script", ours.wall, llds + members * 10 / PEER_SEEDS, "s", note)


def sleep():
    cost, _ = vetrab(SLEEP_CLIPS)
    yield "`train vetrab`, 16,462 clips", f"{cost.wall:.0f} s", "", "", f"{cost.megabytes:.0f} MB"


if __name__ == "__main__":
    SCRATCH.mkdir(exist_ok=True)
    usual = [words, codebooks, streams, clips, api, start, live, personal, profiles, fisher, baselines, tenth]
    parts = [part for part in (*usual, sleep) if part.__name__ in sys.argv[1:]] or usual
    with threadpool_limits(1):
        table(("Work; peer", "Ours", "Peer", "Peer / ours", "Notes"), (line for part in parts for line in part()))
