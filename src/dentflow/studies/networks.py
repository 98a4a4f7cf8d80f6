"""What the studies share that train networks."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from dentflow.arms.plain import PlainArm
from dentflow.arms.saved import WEIGHTS_FILE
from dentflow.cnn.settings import Augmentation, Training
from dentflow.common.errors import quoted
from dentflow.common.layout import Uses
from dentflow.common.methods import Run
from dentflow.common.paths import slug
from dentflow.config.base import Seed, merged
from dentflow.config.cohorts import Cohort
from dentflow.config.networks import Model
from dentflow.jobs.job import File
from dentflow.jobs.networks import Train
from dentflow.sources.backbone import Backbone, BackboneFiles
from dentflow.sources.source import Source
from dentflow.studies.fits import NETWORKS, FitPlan
from dentflow.studies.study import Study


@dataclass(frozen=True)
class Trained:
    run: Run
    source: Backbone
    backbone: BackboneFiles
    weights: File


class NetworkStudy(Study):
    uses_clinical_columns = False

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

    def split_settings(self, seed: int, cohort: Cohort) -> dict[str, Any]:
        """Networks stop early, and their probe is a split by image."""
        settings = {"validation_fraction": self.validation_fraction, "probe": self.leakage_probe}
        return super().split_settings(seed, cohort) | settings

    @property
    def plain(self) -> PlainArm:
        return PlainArm(backbone=self.models[0].name)

    def first_seed(self, seed: int) -> int:
        return self.seeds_for(self.protocols[0], seed)[0]

    def models_for(self, protocol: str) -> list[Model]:
        return self.models if protocol in self.protocols else self.models[:1]

    def seeds_for(self, protocol: str, seed: int) -> list[int]:
        seeds = list(dict.fromkeys(self.seeds or [seed]))
        return seeds if protocol in self.protocols else seeds[:1]

    def backbone(self, name: str, model: Model) -> Backbone:
        return Backbone(name, model, self.bank_gb)

    def sources(self, name: str, cohort: Cohort) -> list[Source]:
        return [self.backbone(name, model) for model in self.models]

    def model_uses(self, name: str, cohort: Cohort) -> Uses:
        return Uses(whole_images_only=True)

    def plan_networks(self, fits: FitPlan) -> Iterator[Trained]:
        for model in self.models:
            source = self.backbone(fits.name, model)
            backbone = source.plan(fits.cohort)
            name = Path(NETWORKS, slug(model.title), "pretrained.safetensors").as_posix()
            fits.weights[name] = backbone.pretrained
            if model == self.models[0]:
                fits.add_plain(self.plain, vectors=backbone.last_layer)
            for protocol, fold in fits.folds:
                seeds = self.seeds_for(protocol, fits.seed)
                for seed in seeds if model in self.models_for(protocol) else ():
                    run = Run(protocol, model.title, fold, seed)
                    yield Trained(run, source, backbone, _plan_training(fits, run, model, backbone))


def _plan_training(fits: FitPlan, run: Run, model: Model, backbone: BackboneFiles) -> File:
    cases = fits.cases(run.protocol, run.fold)
    job = Train(
        title=fits.title(run),
        size=backbone.size,
        run=run,
        pretrained=backbone.pretrained,
        activations=backbone.activations,
        train=cases.train,
        validation=cases.validation,
        classes=fits.target.outputs,
        objective=fits.target.objective,
        training=model.training,
    )
    return fits.add_training(job, run).output(WEIGHTS_FILE)
