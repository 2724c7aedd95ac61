"""The best other ways to do the same jobs: python -m benchmarks.speed.peers JOB ARGUMENT...

They are plain scripts on opensmile-python, faiss, NumPy and scikit-learn.
"""

import csv
import json
import os
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

RATE = 16_000


@cache
def extractor(level):
    import opensmile

    return opensmile.Smile(opensmile.FeatureSet.ComParE_2016, level)


def two_passes(path):
    samples = soundfile.read(path, dtype="float32")[0]
    llds, deltas = (extractor(level)(samples, RATE)[0].T for level in ("lld", "lld_de"))
    return np.hstack([llds, deltas[: len(llds)]])


def indexes(books):
    import faiss

    found = [faiss.IndexFlatL2(65) for _ in books]
    for index, book in zip(found, books, strict=True):
        index.add(np.ascontiguousarray(book))
    return found


def search(found, frames, count):
    halves = [np.ascontiguousarray(half) for half in np.hsplit(frames, 2)]
    return [index.search(halves[at % 2], count)[1] for at, index in enumerate(found)]


def counts(found, frames, count):
    return np.concatenate(
        [np.bincount(words.ravel(), minlength=found[0].ntotal) for words in search(found, frames, count)]
    )


@cache
def loaded(model):
    arrays = dict(np.load(model))
    count = json.loads(arrays["header.json"])["systems"][0]["assignments"]
    return arrays, indexes(arrays["0/codebooks"].reshape(-1, *arrays["0/codebooks"].shape[2:])), count


def value(model, path):
    (arrays, found, count), frames = loaded(model), two_passes(path)
    bag = counts(found, (frames - arrays["0/mean"]) / arrays["0/deviation"], count) / len(frames)
    return bag @ arrays["0/weights"] + arrays["0/bias"]


def on_all_cores(function, *columns):
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    with ProcessPoolExecutor(os.cpu_count(), get_context("fork")) as pool:
        return list(pool.map(function, *columns, chunksize=16))


def score(model, *paths):
    print(on_all_cores(value, [model] * len(paths), paths) if len(paths) > 1 else value(model, paths[0]))


def bare(path):
    """The floor: one openSMILE LLD stream, and nothing else."""
    from monitor.frontend.smile.llds import LldStream

    stream = LldStream("ComParE_2016")
    for block in soundfile.blocks(path, 8 * RATE, dtype="float32"):
        stream.push(block, wait=False)
    stream.flush()


def bare_clips(*paths):
    """The floor for many clips: their LLDs on every core, and nothing else."""
    from concurrent.futures import ThreadPoolExecutor

    from monitor.frontend.smile.llds import llds_of

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda path: len(llds_of(soundfile.read(path, dtype="float32")[0], "ComParE_2016")), paths))


def bare_live():
    """The floor of `live`: sounddevice, resampling and that stream."""
    import sounddevice
    import soxr

    from monitor.frontend.smile.llds import LldStream

    stream = LldStream("ComParE_2016")
    with sounddevice.InputStream(channels=1, dtype="float32") as microphone:
        resampler = soxr.ResampleStream(microphone.samplerate, RATE, 1)
        while True:
            stream.push(resampler.resample_chunk(microphone.read(int(microphone.samplerate / 4))[0][:, 0]))


def read_corpus(table):
    rows = list(csv.DictReader(Path(table).read_text().splitlines()))
    parts = np.array([row["partition"] for row in rows])
    return [Path(table).parent / row["file_name"] for row in rows], np.array([float(r["label"]) for r in rows]), parts


def standardised(paths, parts):
    clips = on_all_cores(two_passes, paths)
    training = np.concatenate([clip for clip, part in zip(clips, parts, strict=True) if part == "train"])
    mean, deviation = training.mean(axis=0), training.std(axis=0)
    return [(clip - mean) / deviation for clip in clips], (training - mean) / deviation


def bags(books, clips, count):
    import faiss

    faiss.omp_set_num_threads(os.cpu_count())
    ends, size = np.cumsum([len(clip) for clip in clips])[:-1], len(books[0])
    found = search(indexes(books), np.concatenate(clips), count)
    return np.hstack([[np.bincount(own.ravel(), minlength=size) for own in np.split(words, ends)] for words in found])


def test_predictions(features, labels, parts, scaler, machine, costs):
    """Choose C on devel, refit, and predict test."""
    from scipy.stats import spearmanr

    def predict(fitted, wanted, some):
        scaled = scaler().fit(features[fitted]).transform(features)
        return machine(scaled[fitted], labels[fitted], scaled[wanted], some)

    scores = [spearmanr(one, labels[parts == "devel"])[0] for one in predict(parts == "train", parts == "devel", costs)]
    return predict(parts != "test", parts == "test", [costs[np.nanargmax(scores)]])[0]


def linear_svr(fitted, labels, wanted, costs):
    from sklearn.svm import LinearSVR

    return [LinearSVR(C=cost, random_state=0).fit(fitted, labels).predict(wanted) for cost in costs]


def gram_svr(fitted, labels, wanted, costs):
    from sklearn.svm import SVR

    gram, cross = fitted @ fitted.T, wanted @ fitted.T
    return [SVR(kernel="precomputed", C=cost).fit(gram, labels).predict(cross) for cost in costs]


def ensemble(table, seeds):
    """Vetráb's method at 2 x 4096 words. Prints the seconds before the members and for them, and Spearman."""
    import faiss
    from scipy.stats import spearmanr
    from sklearn.preprocessing import StandardScaler
    from threadpoolctl import threadpool_limits

    start = time.perf_counter()
    paths, labels, parts = read_corpus(table)
    clips, training = standardised(paths, parts)
    middle, predictions = time.perf_counter(), []
    threadpool_limits(os.cpu_count())
    for seed in range(int(seeds)):
        sample, books = np.random.default_rng(seed).permutation(training)[:100_000], []
        for half in np.hsplit(sample, 2):
            means = faiss.Kmeans(65, 4096, niter=10, seed=seed, min_points_per_centroid=1)
            means.train(np.ascontiguousarray(half))
            books.append(means.centroids)
        features = (bags(books, clips, 5) / np.array([[len(clip)] for clip in clips])).astype(np.float32)
        predictions.append(test_predictions(features, labels, parts, StandardScaler, gram_svr, [1e-5, 1e-4, 1e-3]))
    print(
        middle - start,
        time.perf_counter() - middle,
        spearmanr(np.mean(predictions, axis=0), labels[parts == "test"])[0],
    )


def fisher_vectors(frames, clips, size):
    import warnings

    from sklearn.mixture import GaussianMixture

    vectors = []
    for half in (slice(0, 65), slice(65, 130)):
        mixture = GaussianMixture(
            size, covariance_type="diag", max_iter=20, tol=0, reg_covar=0.01, init_params="k-means++"
        )
        with warnings.catch_warnings(action="ignore"):  # that it has not converged
            mixture.fit(frames[:, half])
        means, variances, root = mixture.means_, mixture.covariances_, np.sqrt(mixture.weights_)[:, None]
        for x in (clip[:, half] for clip in clips):
            shares = mixture.predict_proba(x) / len(x)
            count, first, second = shares.sum(axis=0)[:, None], shares.T @ x, shares.T @ (x * x)
            of_variances = (second - 2 * means * first + count * means**2) / variances - count
            vectors.append(np.hstack([(first - count * means) / np.sqrt(variances), of_variances / 2**0.5]) / root)
    return vectors


def functionals(path):
    return extractor("func")(soundfile.read(path, dtype="float32")[0], RATE).ravel()


def baselines(table):
    """The challenge's functionals and BoAW systems."""
    from sklearn.preprocessing import MinMaxScaler

    paths, labels, parts = read_corpus(table)
    systems = [np.array(on_all_cores(functionals, paths))]
    clips, training = standardised(paths, parts)
    for size in (125, 250, 500, 1000, 2000):
        books = np.hsplit(np.random.default_rng(0).permutation(training)[:size], 2)
        systems.append(np.log10(bags(books, clips, 10) + 1))
    for features in systems:
        test_predictions(features, labels, parts, MinMaxScaler, linear_svr, 10.0 ** np.arange(-5, 1))


if __name__ == "__main__":
    {job.__name__: job for job in (score, bare, bare_clips, bare_live, ensemble, baselines)}[sys.argv[1]](*sys.argv[2:])
