"""A pretrained speech model from Hugging Face's transformers, as the statistics of its layers.

The only module that imports transformers, and the only one that can download. No model's own code is ever run, and
weights are read from safetensors alone.
"""

import hashlib
import threading
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from monitor.errors import SleepgaugeError
from monitor.units import SAMPLE_RATE, Floats

_LEAST_SAMPLES = SAMPLE_RATE // 10  # a shorter clip is padded, as a model's first layers need room
_LOADING = threading.Lock()


def require_transformers() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise SleepgaugeError('An encoder needs PyTorch and transformers. In a clone, run: pip install ".[encoder]"')


class Pretrained:
    """It hears `seconds` at a time. `digest` stands for its weights, and `shape` is (layers, 2 x units)."""

    def __init__(self, extractor: Any, network: Any, seconds: float) -> None:
        self._extractor, self._network, self._samples = extractor, network, round(seconds * SAMPLE_RATE)
        digest = hashlib.sha256()
        for weights in network.parameters():
            if weights.ndim > 1:  # some vectors are for training only, and drawn anew at each load
                digest.update(weights.detach().contiguous().numpy())
        self.digest = digest.hexdigest()[:16]
        self._samples_per_step = 0
        if network.config.model_type == "whisper":
            self._shorten_whisper()
        self.shape = self.layers(np.zeros(_LEAST_SAMPLES, np.float32)).shape

    def layers(self, samples: Floats) -> Floats:
        """For each layer from the input's on, the mean and the deviation of each unit over a 16 kHz clip."""
        samples = np.pad(samples, (0, max(0, _LEAST_SAMPLES - len(samples))))
        pieces = map(self._moments, np.array_split(samples, -(-len(samples) // self._samples)))
        counts, sums, squares = (sum(column) for column in zip(*pieces, strict=True))
        mean = sums / counts
        return np.hstack([mean, np.sqrt(np.maximum(squares / counts - mean**2, 0))]).astype(np.float32)

    def _shorten_whisper(self) -> None:
        """Whisper pads all it hears to 30 s, which would be nine tenths of the work on a short clip."""
        import torch

        network, positions = self._network, self._network.embed_positions.weight
        self._samples_per_step = self._extractor.n_samples // len(positions)
        steps = min(len(positions), self._samples // self._samples_per_step)
        self._samples, network.config.max_source_positions = steps * self._samples_per_step, steps
        network.embed_positions = torch.nn.Embedding.from_pretrained(positions[:steps])  # type: ignore[no-untyped-call, unused-ignore]

    def _moments(self, samples: Floats) -> tuple[int, Floats, Floats]:
        import torch

        padding = {"max_length": self._samples} if self._samples_per_step else {}
        with torch.inference_mode():
            inputs = self._extractor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt", **padding)
            states = torch.cat(self._network(**inputs, output_hidden_states=True).hidden_states).double().numpy()
        if self._samples_per_step:
            states = states[:, : -(-len(samples) // self._samples_per_step)]
        return states.shape[1], states.sum(axis=1), np.square(states).sum(axis=1)


def load_pretrained(name: str, seconds: float, *, download: bool) -> Pretrained:
    """A model on the hub, or a folder. Without `download`, nothing touches the network."""
    with _LOADING:
        return _load(name, seconds, download)


@cache
def _load(name: str, seconds: float, download: bool) -> Pretrained:
    require_transformers()
    import torch
    import transformers

    torch.set_num_threads(1)  # clips are encoded side by side, and results must not depend on --jobs
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    safely = {"local_files_only": not download, "trust_remote_code": False}
    try:
        extractor = transformers.AutoFeatureExtractor.from_pretrained(name, **safely)
        network = transformers.AutoModel.from_pretrained(name, use_safetensors=True, **safely).float().eval()
        return Pretrained(extractor, network.get_encoder() if network.config.is_encoder_decoder else network, seconds)
    except (OSError, ValueError, TypeError, KeyError, AttributeError, RuntimeError) as error:
        fix = "Name a 16 kHz speech model that has safetensors, or its folder"
        if not download:
            fix = f"Only training downloads; put it on this machine with: hf download {name}"
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise SleepgaugeError(f"Cannot use the pretrained model '{name}' ({cause}). {fix}") from None
