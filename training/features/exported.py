"""The features of clips, one clip at a time, for export."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from monitor.features.bags.quantiser import weigh
from monitor.frontend.frames import Frames
from monitor.frontend.smile.functionals import egemaps
from monitor.stream.score import why_unread
from monitor.units import FRAME_RATE, SAMPLE_RATE, Floats
from training.corpus.clip import Clip
from training.features.frames import CorpusFrames, FrameRecipe, functionals_and_frames, plan_frames, read_versions
from training.features.openxbow import Words
from training.features.whole import describe_clips
from training.work.workers import Workers


class Exported:
    """Each method yields (rows, columns) for each clip."""

    def __init__(self, names: Sequence[str], clips: Sequence[Clip], recipe: FrameRecipe, workers: Workers) -> None:
        self._names, self._clips, self._recipe, self._workers = names, clips, recipe, workers

    def llds(self) -> Iterator[Floats]:
        """After each frame's time in the clip, which jumps where a gate has left frames out."""
        return (np.column_stack([frames.measures["time"] / FRAME_RATE, frames.values]) for frames in self._frames())

    def bags(self, words: Words) -> Iterator[Floats]:
        quantiser = words.quantiser
        for frames in self._frames():
            yield weigh(quantiser.count(quantiser.words(frames.values)), len(frames), words.weighting)[None]

    def functionals(self) -> Iterator[Floats]:
        return self._whole("Functionals", partial(functionals_and_frames, self._workers.cache, SAMPLE_RATE))

    def egemaps(self) -> Iterator[Floats]:
        return self._whole("Egemaps", lambda clip: egemaps(clip.read(), SAMPLE_RATE)[None])

    def _whole(self, title: str, describe: Callable[[Clip], Floats]) -> Iterator[Floats]:
        pieces = describe_clips(title, describe, SAMPLE_RATE, self._clips, self._workers)
        return (values[None] for piece in pieces for values in piece.read()["values"])

    @cached_property
    def _stored(self) -> CorpusFrames:
        jobs = plan_frames(self._clips, np.zeros(len(self._clips), int), self._recipe, self._workers.cache)
        stored = CorpusFrames(jobs, self._workers)
        for row in np.flatnonzero(stored.lengths == 0).tolist():
            self._workers.say(f"{self._names[row]} has no frames. {why_unread(stored.lack(row))}")
        return stored

    def _frames(self) -> Iterator[Frames]:
        return (read_versions(entry)[0] for entry in self._stored.entries)
