"""`train` and the other commands that take a corpus. Each starts with an empty cache."""

import faiss
import numpy as np

from benchmarks.common import EMODB, SCRATCH
from benchmarks.speed import peers
from benchmarks.speed.inputs import standard_frames, varied_corpus
from benchmarks.speed.timing import HOME, PEER, cold, row, row_alone, stopwatch, timed
from monitor import load_model
from training.encoder import BagEncoder

SLEEP_CLIPS = 16_462
PEER_SEEDS = 2  # its members cost the same each, so ten are five times this


def baselines():
    ours = cold(
        "train", "compare19", "--set", "systems=functionals,boaw", "--data", EMODB, "--out", SCRATCH / "b.model"
    )
    peer = timed(*PEER, "baselines", EMODB)
    yield row(
        "`train`, functionals and BoAW on EmoDB; a plain script", ours.wall, peer.wall, "s", f"{ours.megabytes:.0f} MB"
    )


def recipes():
    out, corpus, sizes = ("--out", SCRATCH / "r.model"), ("--data", EMODB), "codebook.size=64,512"
    commands = {
        "evaluate": ("evaluate", "starter"),
        "features --bags": ("features", "--model", "starter", "--bags", SCRATCH / "bags.csv"),
        "features --egemaps": ("features", "--egemaps", SCRATCH / "egemaps.csv", "--labels"),
        "train table": ("train", "table", "--features", SCRATCH / "egemaps.csv", *out),
        "train egemaps": ("train", "egemaps", *out),
        "train encoder": ("train", "encoder", "--set", "encoder.model=openai/whisper-tiny", *out),
        "train fisher": ("train", "fisher", *out),
        "train live": ("train", "live", *out),
        f"study vetrab --set {sizes}": ("study", "vetrab", "--set", sizes, "--out", SCRATCH / "study"),
    }
    for name, command in commands.items():
        yield row_alone(f"`{name}` on EmoDB", cold(*command, *corpus))


def encoder():
    frames = standard_frames()
    clips = np.array_split(frames, len(frames) // 400)

    def with_faiss():
        books = []
        for half in np.hsplit(frames[: 64 * 512], 2):
            means = faiss.Kmeans(65, 512, niter=10, min_points_per_centroid=1)
            means.train(np.ascontiguousarray(half))
            books.append(means.centroids)
        found = peers.indexes(books)
        return [peers.counts(found, clip, 5) for clip in clips]

    ours = stopwatch(lambda: BagEncoder(size=512).fit_transform(clips))[0]
    yield row("`BagEncoder`, 2 x 512, ten minutes; faiss", ours, stopwatch(with_faiss)[0], "s")


def trained(recipe, count, **columns):
    """The cost, and a note on the result and the cache."""
    cost = cold("train", recipe, "--data", varied_corpus(count, **columns), "--out", SCRATCH / "v.model")
    spearman = load_model(SCRATCH / "v.model").card.metrics["test"]["spearman"]
    gigabytes = sum(path.stat().st_size for path in HOME.rglob("*.npz")) / 1e9
    return cost, f"; {gigabytes:.1f} GB of cache; Spearman {spearman:.3f}"


def tenth():
    ours, note = trained("vetrab", SLEEP_CLIPS // 10)
    llds, members, theirs = map(
        float, timed(*PEER, "ensemble", varied_corpus(SLEEP_CLIPS // 10), PEER_SEEDS).output.split()
    )
    note = f"{ours.megabytes:.0f} MB{note}, the peer's {theirs:.3f}"
    yield row("`train vetrab`, 1,646 clips; a plain script", ours.wall, llds + members * 10 / PEER_SEEDS, "s", note)


def sleep_vetrab():
    yield row_alone("`train vetrab`, 16,462 clips", *trained("vetrab", SLEEP_CLIPS))


def sleep_live():
    """As SLEEP, it has partitions and no speaker ids."""
    yield row_alone("`train live`, 16,462 clips", *trained("live", SLEEP_CLIPS, speakers=False))
