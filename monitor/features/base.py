"""The interface of every kind of feature."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, Self

from msgspec import Struct

from monitor.frontend.settings import FrontEndSettings
from monitor.units import Arrays, Floats


class Features(ABC):
    """Turns a clip into a vector. A model file holds its `settings` and its `arrays`.

    `Settings` is a frozen struct whose `tag` names the kind in model files, under the `tag_field` "kind".
    """

    Settings: ClassVar[type[Struct]]
    settings: Any

    @classmethod
    def learn(cls, clips: Iterable[Floats], front_end: FrontEndSettings, *, reads_narrowband: bool) -> Self:
        """Features for a recipe. `clips` are the training clips' samples, read only if they are asked for.

        A kind that has a trainer of its own in `training.kinds` needs none of this.
        """
        raise NotImplementedError(cls.__name__)

    @classmethod
    @abstractmethod
    def restore(cls, settings: Any, arrays: Arrays) -> Self:
        """From a model file. Raises `ValueError` or `KeyError` if the arrays do not fit the settings."""

    @property
    def arrays(self) -> Arrays:
        """What was learnt, as arrays of floats."""
        return {}

    @property
    def sample_rate(self) -> int:
        """Of the samples that `of_clip` takes."""
        return int(self.settings.sample_rate)

    @property
    @abstractmethod
    def size(self) -> int:
        """Of a vector."""

    @abstractmethod
    def of_clip(self, samples: Floats) -> Floats | None:
        """A clip's vector as training computes it, or None if it holds nothing to describe."""
