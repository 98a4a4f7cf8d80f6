"""Studies that train networks."""

from itertools import combinations
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from dentflow.cnn.settings import Augmentation, NetworkSettings, Training
from dentflow.common.errors import quoted
from dentflow.common.methods import Comparison, Method
from dentflow.config.base import Section, Seed, UserPath, merged
from dentflow.config.study import Study

CROSS_CENTER_SEEDS = 3


class Model(Section):
    """A backbone. Its own size, training and augmentation keys override the study's."""

    name: str
    """A timm name, or `xrv:densenet121-res224-all` for TorchXRayVision's chest weights."""
    alias: str | None = None
    """What tables call it. Needed to list one backbone twice."""
    weights: UserPath | None = None
    """A local state dict (safetensors or torch), in place of the published weights."""
    image_size: int = Field(224, ge=32, le=2048)
    training: Training = Training()
    augmentation: Augmentation = Augmentation()

    @property
    def title(self) -> str:
        return self.alias or self.name

    @property
    def network(self) -> NetworkSettings:
        return NetworkSettings(self.image_size, self.training, self.augmentation)


class NetworkStudy(Study):
    models: list[Model] = Field(min_length=1)
    """Names or full entries. The first is the headline."""
    image_size: int = Field(224, ge=32, le=2048)
    training: Training = Training()
    augmentation: Augmentation = Augmentation()
    validation_fraction: float = Field(0.15, gt=0, lt=1)
    """The share of each training part that is kept for early stopping and calibration."""
    seeds: list[Seed] | None = Field(None, min_length=1)
    """Training seeds. By default the top-level `seed` alone."""
    bank_gb: float = Field(20, ge=0)
    """Most disk for one model's activation bank. A larger one is recomputed as needed."""

    @classmethod
    def completed(cls, raw: dict[str, Any]) -> dict[str, Any]:
        """The study's settings are passed on to its models."""
        raw = super().completed(raw)
        if not isinstance(raw.get("models"), list):
            return raw
        shared = {key: raw[key] for key in ("image_size", "training", "augmentation") if key in raw}
        entries = [{"name": model} if isinstance(model, str) else model for model in raw["models"]]
        return raw | {"models": [merged(shared, entry) for entry in entries]}

    @model_validator(mode="after")
    def _models_differ(self) -> Self:
        titles = [model.title.casefold() for model in self.models]
        if repeated := sorted({title for title in titles if titles.count(title) > 1}):
            raise ValueError(f"{quoted(repeated)} is listed twice; give one an `alias`")
        return self

    def models_for(self, protocol: str) -> list[Model]:
        return self.models if protocol in self.protocols else self.models[:1]

    def seeds_for(self, protocol: str, seed: int) -> list[int]:
        seeds = list(dict.fromkeys(self.seeds or [seed]))
        return seeds if protocol in self.protocols else seeds[:1]


class Benchmark(NetworkStudy):
    """CNNs compared on the same patient-grouped folds."""

    kind: Literal["benchmark"]
    reference: Literal["first", "best"] = "first"
    """The cross-centre model: the first listed, or the best on the source's validation patients."""
    cross_center_seeds: list[Seed] | None = Field(None, min_length=1)
    """By default the top-level `seed` and the next two."""

    @property
    def headlines(self) -> list[Method]:
        return [(self.models[0].title, "cnn", "plain")]

    @property
    def comparisons(self) -> list[Comparison]:
        methods = [(model.title, "cnn", "plain") for model in self.models]
        return [("models", first, second) for first, second in combinations(methods, 2)]

    def models_for(self, protocol: str) -> list[Model]:
        only_reference = protocol == "cross_center" and self.reference == "first"
        return self.models[:1] if only_reference else super().models_for(protocol)

    def seeds_for(self, protocol: str, seed: int) -> list[int]:
        if protocol != "cross_center":
            return super().seeds_for(protocol, seed)
        return list(
            dict.fromkeys(self.cross_center_seeds or range(seed, seed + CROSS_CENTER_SEEDS))
        )
