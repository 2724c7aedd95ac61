"""The bag encoder as a scikit-learn transformer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from monitor.audio.recording import Recording, read_clip
from monitor.features.bags.quantiser import Quantiser, weigh
from monitor.frontend.chain import describe_clip
from monitor.frontend.settings import FrontEndSettings
from monitor.units import LLD_COUNT, Floats
from training.features.bags import count_words, learn_member

type Clips = Sequence[Floats | str | Path]


class BagEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Clips to Bag-of-Audio-Words features, as (clips, parts * size).

    A clip is a (frames, columns) array, or the path of a recording, whose frames are its 65 ComParE LLDs and
    their deltas. Columns are standardised and cut into `parts` equal groups with a codebook each; None means
    two for 130 columns, and otherwise one. `method` is "kmeans++", "random++" or "random"; `weighting` is
    "frames", "log" or "counts". After `fit`, `quantiser_` holds the scaler and the codebooks.

    >>> clips = [np.random.default_rng(seed).normal(size=(50, 130)) for seed in range(4)]
    >>> BagEncoder(size=8, random_state=0).fit_transform(clips).shape
    (4, 16)
    """

    def __init__(
        self,
        size: int = 512,
        *,
        assignments: int = 5,
        weighting: str = "frames",
        method: str = "kmeans++",
        iterations: int = 10,
        parts: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.size = size
        self.assignments = assignments
        self.weighting = weighting
        self.method = method
        self.iterations = iterations
        self.parts = parts
        self.random_state = random_state

    def fit(self, X: Clips, y: object = None) -> Self:
        if self.method not in ("kmeans++", "random++", "random") or self.weighting not in ("frames", "log", "counts"):
            raise ValueError(f"Unknown method {self.method!r} or weighting {self.weighting!r}.")
        frames = np.concatenate([_frames(clip) for clip in X])
        if not 1 <= self.assignments <= self.size <= len(frames):
            raise ValueError(f"size must lie between assignments and the {len(frames)} frames.")
        mean = frames.mean(axis=0, dtype=np.float64).astype(np.float32)
        deviation = np.where(np.ptp(frames, axis=0) > 0, frames.std(axis=0, dtype=np.float64), 1).astype(np.float32)
        parts = self.parts or (2 if frames.shape[1] == 2 * LLD_COUNT else 1)
        seed = check_random_state(self.random_state).randint(2**31)
        codebooks = learn_member((frames - mean) / deviation, parts, self.size, self.method, self.iterations, seed)
        self.quantiser_ = Quantiser(mean, deviation, codebooks[None], self.assignments)
        return self

    def transform(self, X: Clips) -> Floats:
        check_is_fitted(self)
        clips = [_frames(clip) for clip in X]
        if any(clip.shape[1] != len(self.quantiser_.mean) for clip in clips):
            raise ValueError(f"Every clip needs the {len(self.quantiser_.mean)} columns that were fitted.")
        counts = count_words(self.quantiser_, clips).astype(np.float32)
        return weigh(counts, np.array([len(clip) for clip in clips]), self.weighting)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        check_is_fitted(self)
        return np.array([f"word_{word}" for word in range(self.quantiser_.word_count)], object)


def _frames(clip: Floats | str | Path) -> Floats:
    if isinstance(clip, str | Path):
        return describe_clip(read_clip(Recording(clip)), FrontEndSettings()).values
    return np.asarray(check_array(clip, dtype=np.float32, ensure_min_samples=0))
