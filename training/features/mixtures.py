"""The mixtures of Gaussians for Fisher vectors: k-means, and then expectation and maximisation."""

import numpy as np

from monitor.features.fisher import PARTS, Mixtures
from monitor.units import LLD_COUNT, Floats
from training.features.kmeans import learn_codebook

_LEAST_VARIANCE = 0.01  # the voicing LLDs are exactly zero in unvoiced frames
_CHUNK_FRAMES = 1024  # fits the processor's cache
_START_FRAMES = 16_384


def learn_mixtures(moments: Floats, components: int, iterations: int, seed: int) -> Mixtures:
    """From the (2, n, moments) of standardised frames."""
    rng = np.random.default_rng(seed)
    some = moments[:, np.sort(rng.permutation(moments.shape[1])[:_START_FRAMES]), 1 : 1 + LLD_COUNT]
    centres = np.stack([learn_codebook(part, components, method="kmeans++", iterations=5, rng=rng) for part in some])
    mixtures = Mixtures(np.full((PARTS, components), 1 / components), centres, np.ones_like(centres))
    for _ in range(iterations):
        chunks = (moments[:, at : at + _CHUNK_FRAMES] for at in range(0, moments.shape[1], _CHUNK_FRAMES))
        sums = np.sum([mixtures.sums(chunk) for chunk in chunks], axis=0)
        counts = sums[..., :1] + 1e-3  # a Gaussian may have been left with nothing
        centres = sums[..., 1 : 1 + LLD_COUNT] / counts
        variances = np.maximum(sums[..., 1 + LLD_COUNT :] / counts - centres**2, _LEAST_VARIANCE)
        mixtures = Mixtures(counts[..., 0] / counts.sum(axis=1), centres, variances)
    return mixtures
