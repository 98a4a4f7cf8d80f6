"""The `benchmark` study's config and jobs."""

from itertools import combinations
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from dentflow.arms.arm import Arm
from dentflow.arms.network import NetworkArm
from dentflow.arms.saved import WEIGHTS_FILE
from dentflow.common.methods import Comparison, Method, Run
from dentflow.config.base import Seed
from dentflow.config.cohorts import Cohort
from dentflow.config.networks import Model
from dentflow.jobs.fits import Score
from dentflow.splits.protocols import CENTER_CONTROL
from dentflow.studies.fits import NETWORKS, FitPlan
from dentflow.studies.kinds import register
from dentflow.studies.networks import NetworkStudy

if TYPE_CHECKING:
    from dentflow.report.results import StudyResults
    from dentflow.report.study import StudyReport

CROSS_CENTER_SEEDS = 3


@register
class Benchmark(NetworkStudy):
    """CNNs compared on the same patient-grouped folds."""

    title = "A benchmark of neural networks"
    checklists = ("claim", "tripod-ai")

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

    @property
    def picks_headline_by_center(self) -> bool:
        return self.reference == "best"

    def models_for(self, protocol: str) -> list[Model]:
        if protocol in ("cross_center", CENTER_CONTROL):
            return self.models if self.reference == "best" else self.models[:1]
        return super().models_for(protocol)

    def seeds_for(self, protocol: str, seed: int) -> list[int]:
        if protocol != "cross_center":
            return super().seeds_for(protocol, seed)
        return list(
            dict.fromkeys(self.cross_center_seeds or range(seed, seed + CROSS_CENTER_SEEDS))
        )

    def arms(self, run: Run, cohort: Cohort) -> list[Arm]:
        return [NetworkArm(target_sensitivity=self.target_sensitivity)]

    def plan(self, fits: FitPlan) -> None:
        for network in self.plan_networks(fits):
            run = network.run
            job = Score(
                title=fits.title(run),
                size=network.backbone.size,
                run=run,
                target=fits.target,
                cases=fits.cases(run.protocol, run.fold),
                arms=self.arms(run, fits.cohort.settings),
                saved=fits.saved(network.source, networks={run.model: WEIGHTS_FILE}),
                weights={run.model: network.weights},
                activations=network.backbone.activations,
            )
            step = fits.add_fit(job, NETWORKS)
            if fits.leads(run):
                fits.by_fold[f"maps of {run.model}"][run.fold] = step.output("described.npz")

    def report(self, results: "StudyResults") -> "StudyReport":
        from dentflow.report.networks import NetworkReport

        return NetworkReport(results)
