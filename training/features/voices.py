"""Groups of like voices, to stand in for speakers where a corpus names none.

Short clips in many moods cannot be sorted by speaker cleanly: a group holds several, and a speaker lies in several.
`fitting.evidence` allows for that. `python -m benchmarks.evidence` measures both.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.cluster import hierarchy

from monitor.frontend.settings import FrontEndSettings
from monitor.frontend.smile import ENERGY, F0, MFCC, RASTA
from monitor.personal.voiceprint import Voice, bundled_space
from monitor.places import ASSETS
from monitor.storage.archive import read_archive
from monitor.units import Arrays, Floats, Ints
from training.corpus.clip import Clip
from training.corpus.corpus import Corpus, Voices
from training.features.frames import plain_values
from training.features.whole import cache_in_pieces
from training.work.workers import Workers

MALENESS = ASSETS / "maleness.npz"
_CLIPS_PER_GROUP = 50
_LEAST_GROUPS = 3
_MOST_CLUSTERED = 4000  # the rest join the nearest group
_LOUD_SHARE, _QUIET_QUANTILE = 0.15, 0.12  # of the loud frames' energy; of all frames
_SHRINKAGE = 0.3  # of the mean variance, so that whitening does not raise the weakest directions
# `python -m benchmarks.like_voices` shows what the next two rest on.
ONE_VOICE = 0.55  # the least `sameness`; above any two speakers', since taking several for one is the worse error
WEIGHTS = {"direction": 1.0, "speech": 0.8, "room": 0.5}  # the room tells sittings apart, and so people


def with_inferred_speakers(
    corpus: Corpus,
    workers: Workers,
    front_end: FrontEndSettings | None = None,
    before_work: Callable[[], object] = lambda: None,
) -> Corpus:
    """A regression corpus without speakers gets them, unless it is all one voice. No group spans two partitions.

    Groups that are neighbours by name sound alike. The other arguments are as for `describe_voices`.
    """
    if corpus.task != "regression" or any(corpus.speakers) or len(corpus.clips) < 2 * _LEAST_GROUPS:
        return corpus
    clips = corpus.clips
    parts = describe_voices(clips, workers, front_end, before_work)
    if sameness(parts) >= ONE_VOICE:
        return corpus
    points = np.zeros((len(clips), sum(part.shape[1] for part in parts.values())))
    speakers = corpus.speakers.astype("U32")
    for partition in np.unique(corpus.partitions):
        rows = np.flatnonzero(corpus.partitions == partition)
        points[rows] = embed({name: part[rows] for name, part in parts.items()})
        speakers[rows] = [f"{partition} voice {number + 1:04}".strip() for number in group(points[rows])]
    workers.say(f"There are no speaker ids, so {len(set(speakers))} groups of like voices stand in for speakers.")
    return replace(corpus, speakers=speakers, voices=Voices(points, maleness(parts)))


def describe_voices(
    clips: Sequence[Clip],
    workers: Workers,
    front_end: FrontEndSettings | None = None,
    before_work: Callable[[], object] = lambda: None,
) -> Arrays:
    """The (clips, dims) parts that `embed` takes. `before_work` is called unless they are all in the cache.

    `front_end` is the one that the caller will need frames of. If those are plain, they serve here too and are kept.
    """
    # Level normalisation hides the room. Frames that only this needs would double the cache.
    plain = FrontEndSettings(front_end.feature_set) if front_end else FrontEndSettings()
    frames_of = partial(plain_values, workers.cache, plain, keep=plain == front_end)
    describe = partial(_describe, frames_of)
    pieces = cache_in_pieces("Voices", describe, (plain, bundled_space()), clips, workers, before_work)
    found = [piece.read() for piece in pieces]
    return {name: np.concatenate([piece[name] for piece in found]) for name in WEIGHTS}


def sameness(parts: Arrays) -> float:
    """The mean cosine between the clips' voices."""
    return float(np.square(parts["direction"].mean(axis=0)).sum())


def maleness(parts: Arrays) -> Floats:
    """As `Voices` has it. `training.bundled.maleness` learns the weights."""
    weights = read_archive(MALENESS, "table of weights")[1]
    return np.asarray(sum(parts[name] @ own for name, own in weights.items()))


def embed(parts: Arrays, weights: Mapping[str, float] = WEIGHTS) -> Floats:
    """Points of length one, from what sets each of these clips apart from the others."""
    points = [
        weight * (_unit(parts[name] - parts[name].mean(axis=0)) if name == "direction" else _whitened(parts[name]))
        for name, weight in weights.items()
    ]
    return _unit(np.hstack(points))


def group(points: Floats) -> Ints:
    """A number for each point, by Ward's method. Numbers follow the order of its tree."""
    if len(points) <= _LEAST_GROUPS:
        return np.arange(len(points))
    some = np.sort(np.random.default_rng(0).permutation(len(points))[:_MOST_CLUSTERED])
    tree = hierarchy.linkage(points[some], "ward")
    count = min(max(_LEAST_GROUPS, len(points) // _CLIPS_PER_GROUP), len(some) // 2)
    numbers = hierarchy.fcluster(tree, count, "maxclust") - 1
    centres = _unit(np.array([points[some[numbers == number]].mean(axis=0) for number in range(numbers.max() + 1)]))
    found: Ints = (points @ centres.T).argmax(axis=1)
    found[some] = numbers
    return found


def _describe(frames_of: Callable[[Clip], Floats], clips: Sequence[Clip]) -> Arrays:
    columns = zip(*(_statistics(frames_of(clip)) for clip in clips), strict=True)
    return {name: np.nan_to_num(np.array(column)) for name, column in zip(WEIGHTS, columns, strict=True)}


def _statistics(frames: Floats) -> tuple[Floats, Floats, Floats]:
    energy = frames[:, ENERGY]
    loud = frames[energy >= _LOUD_SHARE * np.quantile(energy, 0.95)]
    quiet = frames[energy <= np.quantile(energy, _QUIET_QUANTILE)]
    voiced = frames[frames[:, F0] > 0] if frames[:, F0].any() else frames
    bands = np.log(loud[:, RASTA].clip(0) + 1e-6).mean(axis=0)
    pitch = np.log1p([np.median(voiced[:, F0]), voiced[:, F0].mean()])
    shape = loud[:, MFCC].mean(axis=0), loud[:, MFCC].std(axis=0), bands - bands.mean(), voiced[:, MFCC].mean(axis=0)
    speech = np.concatenate([*shape, pitch, voiced[:, F0 + 1 : F0 + 6].mean(axis=0)])
    room = np.append(quiet[:, MFCC].mean(axis=0), np.log(quiet[:, ENERGY].mean() + 1e-7))
    return Voice.of_cepstra(loud[:, MFCC], bundled_space()).direction, speech, room


def _unit(points: Floats) -> Floats:
    return np.asarray(points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-12))


def _whitened(values: Floats) -> Floats:
    standard = (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-9)
    left, sizes, right = np.linalg.svd(standard, full_matrices=False)
    return _unit((left * (sizes / np.sqrt(sizes**2 + _SHRINKAGE * np.mean(sizes**2) + 1e-12))) @ right)
