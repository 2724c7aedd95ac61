"""What a recipe may say. docs/recipes.md explains each setting."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from monitor.features.audeep import SpectrogramSettings
from monitor.features.bags.features import MAX_ASSIGNMENTS, MAX_MEMBERS
from monitor.features.encoder import Seconds
from monitor.features.kinds import KINDS
from monitor.frontend.settings import FrontEndSettings
from monitor.model.model import Task
from monitor.model.scales import Scale

# The paper lists nine of its ten seeds; the tenth, 2019, is ours.
PAPER_SEEDS = (1964, 423, 1355, 86, 1052, 1549, 139, 731, 951, 2019)
_MOST_PENALISED_GAUSSIANS = 32  # a penalty is a matrix of all features by all

type Method = Literal["kmeans++", "random++", "random"]
type Size = Annotated[int, Meta(ge=2, le=16_384)]
type _Seed = Annotated[int, Meta(ge=0, lt=2**32)]
type _Components = Annotated[int, Meta(ge=1, le=256)]
type _Positive = Annotated[float, Meta(gt=0, le=1e6)]
type _Amount = Annotated[float, Meta(ge=0, le=1e6)]
_Some = Meta(min_length=1, max_length=MAX_MEMBERS)


def _listed(value: Any) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(value)) if isinstance(value, tuple) else (value,)


class _Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Emphasis(_Section, frozen=True):
    pitch: _Positive = 1.0
    rasta: _Positive = 1.0
    mfcc: _Positive = 1.0


class Codebook(_Section, frozen=True):
    size: Size | Annotated[tuple[Size, ...], _Some] = 512
    seeds: Annotated[int, Meta(ge=1, le=MAX_MEMBERS)] | Annotated[tuple[_Seed, ...], _Some] = 10
    method: Method | Annotated[tuple[Method, ...], _Some] = "kmeans++"
    iterations: Annotated[int, Meta(ge=0, le=1000)] = 10
    sample_frames: Annotated[int, Meta(ge=100, le=2_000_000)] = 100_000
    assignments: Annotated[int, Meta(ge=1, le=MAX_ASSIGNMENTS)] = 5
    weighting: Literal["frames", "log"] = "frames"
    emphasis: Emphasis = Emphasis()

    def __post_init__(self) -> None:
        if not self.assignments <= min(self.sizes) <= max(self.sizes) <= self.sample_frames:
            raise ValueError("size must lie between assignments and sample_frames")

    @property
    def sizes(self) -> tuple[int, ...]:
        return _listed(self.size)

    @property
    def methods(self) -> tuple[Method, ...]:
        return _listed(self.method)

    @property
    def seed_list(self) -> tuple[int, ...]:
        if isinstance(self.seeds, tuple):
            return _listed(self.seeds)
        return (*PAPER_SEEDS, *range(1, 60))[: self.seeds]


class Ensemble(_Section, frozen=True):
    method: Literal["average", "concatenate"] = "average"
    pca: Annotated[float, Meta(ge=0, lt=1)] = 0.0

    def __post_init__(self) -> None:
        if self.pca and self.method != "concatenate":
            raise ValueError("pca needs ensemble.method=concatenate")


class Regressor(_Section, frozen=True):
    kind: Literal["libsvm", "liblinear", "ridge"] = "libsvm"
    scaler: Literal["standard", "minmax"] = "standard"
    c: _Positive | Annotated[tuple[_Positive, ...], _Some] = (1e-5, 1e-4, 1e-3)
    epsilon: _Amount = 0.1
    refit: bool = True
    upsample: bool = False
    output: Literal["match", "round", "raw"] = "raw"

    @property
    def costs(self) -> tuple[float, ...]:
        return _listed(self.c)


class Augment(_Section, frozen=True):
    copies: Annotated[int, Meta(ge=0, le=32)] = 0
    copied_minutes: _Positive = 45.0
    clip_penalty: _Amount = 0.0
    speaker_penalty: _Amount = 0.0
    day_penalty: _Amount = 0.0
    content_penalty: _Amount = 0.0
    voice_penalty: _Amount = 0.0

    @property
    def has_penalties_without_copies(self) -> bool:
        return bool(self.day_penalty or self.content_penalty or self.voice_penalty)


class Labels(_Section, frozen=True):
    within_speaker: bool = False
    weights: tuple[_Positive, ...] = ()  # of each labelled corpus; without them, each clip counts the same
    focus_from: float = 0.0
    focus_weight: _Amount = 0.0

    def __post_init__(self) -> None:
        if self.focus_weight and not self.within_speaker:
            raise ValueError("focus_weight needs labels.within_speaker=true")


class Audeep(_Section, frozen=True):
    spectrogram: SpectrogramSettings = SpectrogramSettings()
    clip_db: Annotated[tuple[Annotated[float, Meta(ge=-120, lt=0)], ...], _Some] = (-40.0, -50.0, -60.0, -70.0)
    layers: Annotated[int, Meta(ge=1, le=4)] = 2
    units: Annotated[int, Meta(ge=1, le=1024)] = 256
    epochs: Annotated[int, Meta(ge=0, le=10_000)] = 16
    batch_size: Annotated[int, Meta(ge=1, le=4096)] = 64
    learning_rate: _Positive = 0.001
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.2
    seed: _Seed = 0


class Fisher(_Section, frozen=True):
    components: _Components | Annotated[tuple[_Components, ...], _Some] = 32
    iterations: Annotated[int, Meta(ge=1, le=1000)] = 20
    sample_frames: Annotated[int, Meta(ge=1000, le=2_000_000)] = 100_000
    seed: _Seed = 0

    @property
    def sizes(self) -> tuple[int, ...]:
        return _listed(self.components)


class Encoder(_Section, frozen=True):
    model: str = ""
    layers: tuple[Annotated[int, Meta(ge=0)], ...] = ()  # all
    seconds: Seconds = 5.0


class Normalise(_Section, frozen=True):
    by: Literal["none", "speaker", "visit"] = "none"
    visit: str | int = ""

    def __post_init__(self) -> None:
        if (self.by == "visit") != (self.visit != ""):
            raise ValueError("by=visit and visit=NAME, the rested one, go together")


class Voice(_Section, frozen=True):
    neutral_shift: Annotated[float, Meta(ge=-50, le=50)] = 0.0
    speaker_deviation: Annotated[float, Meta(ge=0, le=50)] = 0.0
    second_deviation: Annotated[float, Meta(ge=0, le=100)] = 0.0


class Splitting(_Section, frozen=True):
    by: Literal["partitions", "speakers"] = "partitions"
    folds: Annotated[int, Meta(ge=2, le=1000)] = 10


class Study(_Section, frozen=True):
    sizes: Annotated[tuple[Size, ...], _Some] = (32, 64, 128, 256, 512, 1024, 2048, 4096, 8192)
    resamples: Annotated[int, Meta(ge=10, le=100_000)] = 1000
    beside: str = ""


class Recipe(_Section, frozen=True):
    name: str = "custom"
    task: Task = "regression"
    scale: str = "corpus"
    positive: str | int = ""
    narrowband: bool = False
    systems: Annotated[tuple[str, ...], _Some] = ("boaw",)
    front_end: FrontEndSettings = FrontEndSettings()
    codebook: Codebook = Codebook()
    ensemble: Ensemble = Ensemble()
    regressor: Regressor = Regressor()
    labels: Labels = Labels()
    augment: Augment = Augment()
    audeep: Audeep = Audeep()
    fisher: Fisher = Fisher()
    encoder: Encoder = Encoder()
    normalise: Normalise = Normalise()
    voice: Voice = Voice()
    split: Splitting = Splitting()
    study: Study = Study()

    @property
    def chooses(self) -> bool:
        """Whether there is any setting for devel to choose."""
        variants = {
            "boaw": len(self.codebook.sizes) * len(self.codebook.methods),
            "audeep": len(self.audeep.clip_db),
            "fisher": len(self.fisher.sizes),
            "encoder": len(self.encoder.layers),
        }
        return len(self.regressor.costs) > 1 or any(variants.get(kind, 1) != 1 for kind in self.systems)

    @property
    def named_scale(self) -> Scale | None:
        """None leaves it to the corpus."""
        return None if self.scale == "corpus" else Scale(self.scale)

    def __post_init__(self) -> None:
        if self.scale not in ("corpus", *Scale):
            raise ValueError(f"scale must be one of: corpus, {', '.join(Scale)}")
        if not set(self.systems) <= set(KINDS):
            raise ValueError(f"systems must be among: {', '.join(KINDS)}")
        if self.task != "regression" and self.regressor.kind != "liblinear":
            raise ValueError(f"task={self.task} needs regressor.kind=liblinear")
        if self.task != "regression" and self.named_scale and self.named_scale.traits.limits:
            raise ValueError(f"scale={self.scale} needs task=regression")
        if self.labels != Labels() and (self.task != "regression" or self.ensemble.pca):
            raise ValueError("the settings under labels need task=regression, and no ensemble.pca")
        if self.normalise.by != "none" and (self.task != "regression" or self.scale == Scale.VOICE):
            raise ValueError("normalise needs task=regression; on the voice scale, use labels.within_speaker")
        if "encoder" in self.systems and self.front_end.sample_rate != FrontEndSettings().sample_rate:
            raise ValueError("the encoder needs front_end.sample_rate=16000")
        if (
            "fisher" in self.systems
            and (self.augment.copies or self.augment.has_penalties_without_copies)
            and max(self.fisher.sizes) > _MOST_PENALISED_GAUSSIANS
        ):
            raise ValueError(f"with copies or penalties, fisher.components may be at most {_MOST_PENALISED_GAUSSIANS}")
        if self.augment.copies and self.front_end.sample_rate != FrontEndSettings().sample_rate:
            raise ValueError("augment.copies needs front_end.sample_rate=16000")
