"""auDeep's recurrent sequence-to-sequence autoencoder. The only module that imports PyTorch."""

import math
import threading

import numpy as np
import torch
from torch import Tensor, nn

from monitor.units import Arrays, Floats
from training.settings import Audeep

_MAX_GRADIENT = 2.0
_SEEDING = threading.Lock()  # layers draw their first weights from PyTorch's global generator


class Autoencoder(nn.Module):
    """A GRU encoder, a dense layer, and a two-way GRU decoder that rebuilds the sequence backwards."""

    def __init__(self, settings: Audeep) -> None:
        super().__init__()
        bands, units, layers = settings.spectrogram.mel_bands, settings.units, settings.layers
        self.encoder = nn.GRU(bands, units, layers, batch_first=True)
        self.dense = nn.Linear(layers * units, 2 * layers * units)  # the first state of each decoder layer
        self.decoder = nn.GRU(bands, units, layers, batch_first=True, bidirectional=True)
        self.output = nn.Linear(2 * units, bands)

    def represent(self, sequences: Tensor) -> Tensor:
        return torch.tanh(self.dense(self.encoder(sequences)[1].transpose(0, 1).flatten(1)))

    def error(self, sequences: Tensor, dropout: float = 0, generator: torch.Generator | None = None) -> Tensor:
        """The root-mean-square error of reconstruction."""

        def drop(values: Tensor) -> Tensor:
            kept = torch.rand(values.shape, generator=generator) >= dropout
            return values * kept.to(values.device) / (1 - dropout)

        state = self.represent(drop(sequences)).view(len(sequences), -1, self.decoder.hidden_size)
        target = sequences.flip(1)
        # The decoder gets no input: running both ways, it would read each step off its neighbour.
        decoded = self.decoder(torch.zeros_like(target), state.transpose(0, 1).contiguous())[0]
        return (torch.tanh(self.output(drop(decoded))) - target).square().mean().sqrt()

    def export(self) -> Arrays:
        """What `monitor.features.audeep.encode` needs."""
        weights = self.encoder.state_dict() | self.dense.state_dict()
        return {name: tensor.cpu().numpy() for name, tensor in weights.items()}


def train_autoencoder(sequences: Floats, held_out: Floats, settings: Audeep) -> tuple[Arrays, Floats]:
    """The encoder, and the error on `held_out` before training and after each epoch. That is only watched."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.set_num_threads(1)  # the thresholds train side by side, and results must not depend on --jobs
    with _SEEDING, torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        network = Autoencoder(settings).to(device)
    generator = torch.Generator().manual_seed(settings.seed)
    optimiser = torch.optim.Adam(network.parameters(), settings.learning_rate)
    data, watched = torch.from_numpy(sequences), torch.from_numpy(held_out).to(device)

    def watch() -> float:
        with torch.no_grad():
            return float(network.error(watched)) if len(watched) else math.nan

    errors = [watch()]
    for _ in range(settings.epochs):
        for batch in torch.split(torch.randperm(len(data), generator=generator), settings.batch_size):
            optimiser.zero_grad()
            torch.autograd.backward(network.error(data[batch].to(device), settings.dropout, generator))
            nn.utils.clip_grad_value_(network.parameters(), _MAX_GRADIENT)
            optimiser.step()
        errors.append(watch())
    return network.export(), np.array(errors)
