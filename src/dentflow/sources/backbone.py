"""Radiographs through a pretrained network's frozen layers."""

from dataclasses import dataclass
from pathlib import Path

from dentflow.cnn.settings import Augmentation, Pretrained
from dentflow.common.digests import digest
from dentflow.common.errors import InputError
from dentflow.common.paths import BANK_CACHE, NATIVE, PIXELS_FOLDER, slug
from dentflow.config.networks import Model
from dentflow.jobs.fits import SharedVectors
from dentflow.jobs.job import File
from dentflow.jobs.networks import Activations, FetchWeights, FillBank
from dentflow.jobs.plan import CohortPlan, Plan
from dentflow.sources.source import NewCases, Request, Source

_COSTED_SIDE = 224


@dataclass(frozen=True)
class BackboneFiles:
    pretrained: File
    activations: Activations
    test_time_views: Activations | None
    last_layer: SharedVectors  # as pretrained
    size: float


@dataclass(frozen=True)
class Backbone(Source):
    kind = "backbone"

    study: str
    model: Model
    bank_gb: float
    test_time_views: Augmentation | None = None
    keeps_native_pixels: bool = False

    @property
    def pixel_sizes(self) -> list[int | str]:
        size = self.model.image_size
        return [size, NATIVE] if self.keeps_native_pixels else [size]

    @property
    def _pretrained(self) -> Pretrained:
        model = self.model
        return Pretrained(model.name, model.image_size, model.mean, model.std)

    def problems(self) -> list[str]:
        from dentflow.cnn.pretrained import weight_problems  # torch takes seconds to import

        return weight_problems(self._pretrained, self.model.weights)

    def plan(self, cohort: CohortPlan) -> BackboneFiles:
        model, plan, title = self.model, cohort.plan, f"{self.study}: {self.model.title}"
        pretrained = plan_weights(plan, title, self._pretrained, model.weights)
        pixels = cohort.caches / PIXELS_FOLDER
        views = [model.augmentation, *filter(None, [self.test_time_views])]
        size = cohort.thousands * (model.image_size / _COSTED_SIDE) ** 2
        fill = FillBank(
            title=title,
            size=size,
            after=[cohort.samples_file.shared()],
            pretrained=pretrained,
            images=plan.list_cases(cohort.samples[["sample_id", "key"]]),
            pixels=pixels,
            cache=Path(self.study, BANK_CACHE, slug(model.title)),
            views=views,
            unfreeze=model.training.unfreeze,
            bfloat16=model.training.bfloat16,
            most_gb=self.bank_gb,
        )
        filled = plan.add(fill)
        bank = filled.output("bank.json").shared()
        training, *test_time = (Activations(each, bank, pixels) for each in views)
        recipe = digest([pretrained.content, model.training.unfreeze, plan.code_key(fill)])
        last_layer = SharedVectors([filled.output("vectors.npz").shared()], recipe)
        return BackboneFiles(pretrained, training, next(iter(test_time), None), last_layer, size)

    @staticmethod
    def read(request: Request) -> NewCases:
        from dentflow.sources.radiographs import read_radiographs  # as above

        return read_radiographs(request)


def plan_weights(plan: Plan, title: str, pretrained: Pretrained, path: Path | None) -> File:
    if path and not path.is_file():
        raise InputError(f"{path} does not exist")
    local = File.by_content(plan.root, path) if path else None
    fetch = FetchWeights(title=title, pretrained=pretrained, local=local)
    return plan.add(fetch).output("weights.safetensors")
