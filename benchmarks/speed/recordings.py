"""`replay` and `score`, and the same from Python."""

import sys
import time
from functools import partial

import numpy as np
import soundfile

from benchmarks.common import RATE, SCRATCH, read
from benchmarks.speed import peers
from benchmarks.speed.inputs import HOUR, large_model, speech_file, standard_frames, varied_corpus
from benchmarks.speed.timing import OURS, PEER, row, row_alone, stopwatch, timed
from benchmarks.streams import chapter, speakers
from monitor import Monitor, Run, RunSettings, load_model, score_file
from monitor.audio.recording import Recording
from monitor.model.file import STARTER

PEER_SECONDS = 600  # the two-pass peer holds a whole file in memory and slows on long ones; this flatters it


def with_a_profile(floor):
    """One reader throughout, so that the speaker filter lets the speech through."""
    reader = max(speakers("chapters", "train"), key=len)
    talk, path = np.concatenate([chapter(sound) for sound in reader[1:]]), SCRATCH / "reader.wav"
    soundfile.write(path, np.resize(talk, HOUR * RATE), RATE)
    timed(*OURS, "calibrate", "--replace", "--file", reader[0].path, "--profile", "reader")
    cost = timed(*OURS, "replay", path, "--speed", "max", "--json", "--profile", "reader", "--keep")
    yield row("`replay --keep` with a profile, an hour, CPU; a bare stream", 1000 * cost.cpu / HOUR, floor, "ms/s")
    cost = timed(*OURS, "score", path, "--profile", "reader", "--markers")
    yield row("`score --profile --markers`, likewise", 1000 * cost.cpu / HOUR, floor, "ms/s")


def long_files():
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


def channels():
    talk, path = read(speech_file(PEER_SECONDS)), SCRATCH / "call.wav"
    soundfile.write(path, np.column_stack([talk, np.roll(talk, len(talk) // 2)]), RATE)
    both, one = timed(*OURS, "score", path, "--channel", "each"), timed(*OURS, "score", speech_file(PEER_SECONDS))
    yield row("`score --channel each`, two of ten minutes; twice one file", both.wall, 2 * one.wall, "s")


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
    yield row("The same; their LLDs alone", ours.wall, timed(*PEER, "bare_clips", *paths).wall, "s")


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
    for seconds in (4, PEER_SECONDS):
        path = speech_file(seconds)
        floor = stopwatch(partial(peers.bare, path), 2)[0]
        calls = {
            "score_file": partial(score_file, path, model),
            "Run": lambda file=path: Run(Recording(file), model, RunSettings(bulk=True)).run(),
        }
        for name, call in calls.items():
            yield row(f"`{name}`, {seconds} s, by the clock; a bare stream", stopwatch(call, 2)[0], floor, "s")


def start():
    floor = timed(sys.executable, "-c", "import opensmile, numba", repeats=5).wall
    for name, command in (
        ("`replay` of 1 s, start to end", ("replay", speech_file(1), "--speed", "max")),
        ("`--help`", ("--help",)),
    ):
        yield row(f"{name}; `import opensmile, numba`", timed(*OURS, *command, repeats=5).wall, floor, "s")
    yield row_alone("`demo --speed max`", timed(*OURS, "demo", "--speed", "max", repeats=2))
