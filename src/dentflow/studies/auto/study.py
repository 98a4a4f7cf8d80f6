"""The `auto` study's config, sources, arms and comparisons."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, Literal

from pydantic import field_validator

from dentflow.arms.arm import Arm
from dentflow.arms.parts import CLINICAL, JOINT, RADIOMICS
from dentflow.arms.stack import Stack
from dentflow.cnn.vectors import FROZEN, NETWORK, REGION
from dentflow.common.errors import quoted
from dentflow.common.methods import Comparison, Method, Run
from dentflow.config.base import UserPath
from dentflow.config.cohorts import Cohort
from dentflow.sources.contents import contents_of
from dentflow.sources.pooled import BACKBONES, PooledBackbones
from dentflow.sources.radiomics import MaskRadiomics
from dentflow.sources.source import Source
from dentflow.studies.auto.jobs import plan_on_columns, plan_on_radiographs
from dentflow.studies.fits import FitPlan
from dentflow.studies.kinds import register
from dentflow.studies.study import Study

if TYPE_CHECKING:
    from dentflow.report.results import StudyResults
    from dentflow.report.study import StudyReport

AUTO, IMAGE, WITHOUT_RADIOMICS = "auto", "image", "without_radiomics"
VALIDATION_FRACTION = 0.15
PARTS = (FROZEN, NETWORK, REGION, RADIOMICS, CLINICAL, JOINT)


@register
class Auto(Study):
    """One fixed procedure on whatever the cohort holds."""

    title = "An automatic model"
    checklists = ("claim", "clear", "tripod-ai", "metrics")

    kind: Literal["auto"]
    weights: dict[str, UserPath] = {}
    """Local files in place of the published weights, by the backbone's name."""

    @field_validator("weights")
    @classmethod
    def _backbones_exist(cls, weights: dict[str, Any]) -> dict[str, Any]:
        if unknown := [name for name in weights if name not in BACKBONES]:
            raise ValueError(f"{quoted(unknown)} is none of the backbones {quoted(BACKBONES)}")
        return weights

    @property
    def headlines(self) -> list[Method]:
        return [_method(AUTO)]

    @property
    def comparisons(self) -> list[Comparison]:
        lead = _method(AUTO)
        parts = [("parts", lead, _method(arm)) for arm in (IMAGE, *PARTS)]
        return [("gain", lead, _method(WITHOUT_RADIOMICS)), *parts]

    def split_settings(self, seed: int, cohort: Cohort) -> dict[str, Any]:
        """Only a network cannot be judged by leaving its training patients out in turn."""
        share = VALIDATION_FRACTION if contents_of(cohort).radiographs else 0
        settings = {"validation_fraction": share, "probe": self.leakage_probe}
        return super().split_settings(seed, cohort) | settings

    def sources(self, name: str, cohort: Cohort) -> list[Source]:
        contents = contents_of(cohort)
        if not contents.radiographs:
            return super().sources(name, cohort)
        images = PooledBackbones(self.weights, regions=contents.masks)
        return [images, MaskRadiomics()] if contents.masks else [images]

    def arms_of(self, parts: Collection[str], run: Run) -> list[Arm]:
        """The blend of all parts; and where it is reported, what each source gives alone."""
        chosen = {AUTO: list(parts)}
        if run.protocol in self.protocols and len(parts) > 1:
            if NETWORK in parts and len(parts) > 2:
                chosen[IMAGE] = [FROZEN, NETWORK]
            chosen |= {part: [part] for part in parts}
            if RADIOMICS in parts:
                chosen[WITHOUT_RADIOMICS] = [part for part in parts if part != RADIOMICS]
        return [
            Stack(name=name, target_sensitivity=self.target_sensitivity, parts=some, seed=run.seed)
            for name, some in chosen.items()
        ]

    def plan(self, fits: FitPlan) -> None:
        source, *_ = self.sources(fits.name, fits.cohort.settings)
        clinical = [CLINICAL] if fits.cohort.settings.clinical_columns else []
        if isinstance(source, PooledBackbones):
            plan_on_radiographs(fits, source, clinical, self.arms_of)
        else:
            plan_on_columns(fits, source, [RADIOMICS, *clinical], self.arms_of)

    def report(self, results: "StudyResults") -> "StudyReport":
        from dentflow.studies.auto.report import AutoReport

        return AutoReport(results)


def _method(arm: str) -> Method:
    return AUTO, arm, Stack().variant
