"""What every kind of study knows: its config, sources, arms, comparisons and report."""

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

from dentflow.arms.arm import Arm
from dentflow.arms.plain import PlainArm
from dentflow.common.layout import Uses
from dentflow.common.methods import Comparison, Method, Run
from dentflow.config.cohorts import Cohort
from dentflow.config.study import StudySettings
from dentflow.jobs.fits import Classify
from dentflow.sources.radiomics import MaskRadiomics
from dentflow.sources.source import Source
from dentflow.sources.table import TableColumns
from dentflow.studies.fits import FitPlan

if TYPE_CHECKING:  # reports import matplotlib, which planning does without
    from dentflow.report.results import StudyResults
    from dentflow.report.study import StudyReport


class Study(StudySettings):
    """As it stands, it fits its arms to a cohort's columns. A kind overrides what differs."""

    title: ClassVar[str]
    checklists: ClassVar[tuple[str, ...]] = ("tripod-ai",)
    uses_clinical_columns: ClassVar[bool] = True

    @property
    @abstractmethod
    def headlines(self) -> list[Method]:
        """Each arm's prespecified method. The report leads with the first."""

    def arms(self, run: Run, cohort: Cohort) -> list[Arm]:
        """What one run fits. The first is saved."""
        raise NotImplementedError

    @property
    def plain(self) -> PlainArm:
        """The baseline that the headline is compared with."""
        return PlainArm()

    @property
    def comparisons(self) -> list[Comparison]:
        lead, *others = self.headlines
        return [("arms", lead, other) for other in others]

    def sources(self, name: str, cohort: Cohort) -> list[Source]:
        return [TableColumns() if cohort.is_table else MaskRadiomics()]

    def model_uses(self, name: str, cohort: Cohort) -> Uses:
        """What its saved model needs of an external cohort."""
        masks = any(source.needs_masks for source in self.sources(name, cohort))
        return Uses(masks=masks, clinical=self.uses_clinical_columns)

    def misfit(self, name: str, cohort: Cohort) -> str | None:
        """Why it cannot run on this cohort."""
        if cohort.is_table and any(source.needs_images for source in self.sources(name, cohort)):
            return f"a {self.kind} study needs images, not a feature table"
        return None

    def plan(self, fits: FitPlan) -> None:
        """Add the jobs that lead from a cohort to each fold's predictions."""
        (source,) = self.sources(fits.name, fits.cohort.settings)
        columns = source.plan(fits.cohort)
        for run in fits.runs:
            arms = self.arms(run, fits.cohort.settings)
            fits.add_column_fit(Classify, run, arms, source, columns)
        fits.add_plain(self.plain, columns=columns)

    def report(self, results: "StudyResults") -> "StudyReport":
        from dentflow.report.study import StudyReport

        return StudyReport(results)
