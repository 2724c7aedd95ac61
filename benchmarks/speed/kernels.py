"""The search, k-means and Fisher vectors, on one core."""

import json
import sys
from functools import partial

import faiss
import numpy as np
from numba.core.codegen import get_host_cpu_features
from sklearn.cluster import MiniBatchKMeans
from threadpoolctl import threadpool_info

from benchmarks.speed import peers
from benchmarks.speed.inputs import standard_frames
from benchmarks.speed.timing import ENVIRONMENT, row, stopwatch, timed
from monitor.features.bags.search import DEPTH, LANES, nearest, pack
from monitor.features.fisher import moments_of
from training.features.kmeans import learn_codebook
from training.features.mixtures import learn_mixtures

# Each library reads these as it loads, so each instruction set gets a process of its own.
INSTRUCTION_SETS = {
    "+avx512f": {"OPENBLAS_CORETYPE": "SkylakeX"},
    "+avx2": {
        "OPENBLAS_CORETYPE": "Haswell",
        "FAISS_SIMD_LEVEL": "AVX2",
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": "+avx2,+avx,+fma,+bmi,+bmi2",
    },
}


def words():
    for feature, settings in INSTRUCTION_SETS.items():
        if feature in get_host_cpu_features():
            yield from json.loads(timed(sys.executable, "-m", __name__, environment=ENVIRONMENT | settings).output)


def search_rows():
    frames, rng = standard_frames(), np.random.default_rng(0)
    (blas,) = (one["architecture"] for one in threadpool_info() if "faiss" in one["filepath"] and "architecture" in one)
    faiss_level = f"{faiss.SIMDConfig.get_level_name()} with BLAS for {blas}"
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
            note = f"{same:.3%} the same; we use {LANES // 2} lanes of {DEPTH}, and faiss {faiss_level}"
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


if __name__ == "__main__":
    print(json.dumps(list(search_rows())))
