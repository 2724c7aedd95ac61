"""Trains the space in which voices are compared, on many speakers in varied rooms, lines and moods."""

from collections import defaultdict
from functools import partial, reduce
from operator import add

import numpy as np
from scipy import linalg
from sklearn.mixture import GaussianMixture

from monitor.frontend.chain import describe_clip
from monitor.frontend.gate import bundled_weights
from monitor.frontend.settings import SPEECH_FRONT_END
from monitor.personal.voiceprint import Voice, cepstra
from monitor.units import Arrays, Floats
from training.bundled.material import Sound
from training.bundled.starter import write_tables
from training.corpus.clip import Clip
from training.features import rooms
from training.features.frames import CorpusFrames, FrameRecipe, plan_frames, read_versions
from training.fitting.experiment import Experiment
from training.recipe import load_recipe
from training.train import corpus_for
from training.work.cache import Cache, Entry, file_key
from training.work.workers import Workers

_SOUNDS, _DIMENSIONS = 16, 100
_READER_COPIES = 4
_STYLED_ORIGIN = 2  # of the starter's tables
_SPEEDS = (0.8, 0.9, 1.12, 1.25)  # a reader on a slower or faster tape is a larger or smaller speaker
_ONE_EXCITED_CLIP_IN = 5  # of CREMA-D's emotions that the starter does not use
_PIECE_FRAMES, _MAX_PIECES = 500, 4  # of each take
_COPY_WEIGHT = 0.25  # a clip's copies together count about as much as the clip
_MOOD_WEIGHT = 0.5  # of the differences between one actor's emotions, on top of all that varies within a speaker
_SHRINKAGE = 0.1
_ONE_FRAME_IN = 15  # for the mixture

# A take's MFCCs by speaker, by emotion or day, and by version: 0 for the recording, and then its copies.
type Takes = dict[tuple[str, str, int], Floats]


def gather_takes(sounds: list[Sound], workers: Workers) -> Takes:
    """The starter's own clips and copies, LibriSpeech's readers, and excited actors. Nobody of the test share."""
    recipe = load_recipe("starter")
    corpus = corpus_for(recipe, write_tables(sounds, workers.cache.folder / "starter", workers), workers)
    natural = np.flatnonzero(corpus.origins != _STYLED_ORIGIN)
    states = np.where(corpus.days == "", corpus.labels.astype(str), corpus.days)
    listed = list(zip(corpus.speakers, states, Experiment(recipe, corpus, workers).frames.entries, strict=True))
    listed = [listed[row] for row in natural]
    readers = [sound for sound in sounds if sound.corpus == "librispeech" and sound.share != "test"]
    excited = [s for s in sounds if s.corpus == "crema" and s.share != "test" and int(s.label) < 5]
    for some, copies in ((readers, _READER_COPIES), (excited[::_ONE_EXCITED_CLIP_IN], 0)):
        clips = [Clip(sound.path, file_key(sound.path)) for sound in some]
        jobs = plan_frames(clips, np.arange(len(some)), FrameRecipe(SPEECH_FRONT_END, True, copies), workers.cache)
        frames = CorpusFrames(jobs, workers)
        listed += [(s.speaker, s.emotion, entry) for s, entry in zip(some, frames.entries, strict=True)]
    found = workers.run("Voices", [partial(_cepstra, entry) for *_, entry in listed])
    takes: dict[tuple[str, str, int], list[Floats]] = defaultdict(list)
    for sound, own in zip(
        readers, workers.run("Other sizes", [partial(_resized, s, workers.cache) for s in readers]), strict=True
    ):
        takes |= {(f"{sound.speaker}-{speed}", "", 0): [points] for speed, points in own.items()}
    for (speaker, state, _), versions in zip(listed, found, strict=True):
        for version, points in enumerate(versions):
            takes[str(speaker), str(state), version].append(points)
    return {take: points for take, own in takes.items() if len(points := np.concatenate(own)) >= _PIECE_FRAMES / 4}


def _cepstra(entry: Entry) -> list[Floats]:
    return [cepstra(frames.values) for frames in read_versions(entry)]


def _resized(sound: Sound, cache: Cache) -> Arrays:
    def compute() -> Arrays:
        samples = Clip(sound.path, "").read()
        versions = {str(speed): describe_clip(rooms.retime(samples, speed), SPEECH_FRONT_END) for speed in _SPEEDS}
        return {speed: cepstra(frames.values) for speed, frames in versions.items()}

    return cache.entry("voices", file_key(sound.path), _SPEEDS, bundled_weights()).get(compute)


def fit_space(takes: Takes) -> Arrays:
    """A mixture of Gaussians for the kinds of sound, then the directions in which speakers differ most for
    how much each varies."""
    crowd = np.concatenate([points[:2000:_ONE_FRAME_IN] for points in takes.values()])
    mixture = GaussianMixture(_SOUNDS, covariance_type="diag", tol=0.02, init_params="k-means++", random_state=0)
    scale = crowd.std(axis=0)
    mixture.fit((crowd / scale).astype(float))
    deviations = np.sqrt(mixture.covariances_)
    space = {
        "centres": mixture.means_ * scale,
        "deviations": deviations * scale,
        "log_weights": np.log(mixture.weights_) - np.log(deviations).sum(axis=1),
    }
    pieces: dict[str, list[tuple[Floats, float]]] = defaultdict(list)
    moods = defaultdict(list)
    for (speaker, _, version), points in takes.items():
        parts = np.array_split(points, max(1, len(points) // _PIECE_FRAMES))[:_MAX_PIECES]
        voices = [Voice.of_cepstra(part, space) for part in parts]
        pieces[speaker] += [(voice.means, _COPY_WEIGHT if version else 1.0) for voice in voices]
        if not version and speaker.startswith(("emodb", "crema")):
            moods[speaker].append(reduce(add, voices).means)
    centres, offsets, total = [], [], 0.0
    for own in pieces.values():
        means, weights = (np.array(column) for column in zip(*own, strict=True))
        centres.append(np.average(means, axis=0, weights=weights))
        offsets.append((means - centres[-1]) * np.sqrt(weights)[:, None])
        total += weights.sum()
    spread, shifts = np.concatenate(offsets), np.concatenate([own - np.mean(own, axis=0) for own in moods.values()])
    within = spread.T @ spread / total + _MOOD_WEIGHT * shifts.T @ shifts / len(shifts)
    root = linalg.cholesky(within + _SHRINKAGE * within.diagonal().mean() * np.eye(len(within)), lower=True)
    origin = np.mean(centres, axis=0)
    _, sizes, axes = linalg.svd(linalg.solve_triangular(root, (centres - origin).T, lower=True).T, full_matrices=False)
    between = sizes[:_DIMENSIONS] ** 2 / len(centres)
    weighted = axes[:_DIMENSIONS].T * np.sqrt(between / (between + 1))
    space |= {"origin": origin, "projection": linalg.solve_triangular(root, weighted, lower=True, trans="T")}
    return {name: np.ascontiguousarray(array, np.float32) for name, array in space.items()}


def train_voices(sounds: list[Sound], workers: Workers) -> Arrays:
    return fit_space(gather_takes(sounds, workers))
