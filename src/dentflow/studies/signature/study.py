"""The `signature` study's config, arms, comparisons and jobs."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import Field

from dentflow.arms.arm import Arm
from dentflow.arms.plain import PlainArm
from dentflow.arms.selected import SelectedClassifier
from dentflow.classifiers.learners import LEARNERS
from dentflow.common.layout import Uses
from dentflow.common.methods import Comparison, Method, Run
from dentflow.config.base import Section
from dentflow.config.cohorts import Cohort
from dentflow.jobs.fits import ClassifySignature, Columns, LeakySignature, Select
from dentflow.sources.radiomics import MaskRadiomics
from dentflow.sources.source import Source
from dentflow.splits.protocols import FINAL, FINAL_FOLD
from dentflow.studies.classifiers import ClassifierStudy
from dentflow.studies.fits import FitPlan
from dentflow.studies.kinds import register

if TYPE_CHECKING:
    from dentflow.report.results import StudyResults
    from dentflow.report.study import StudyReport

ARMS = ("radiomics", "clinical", "fusion")
# A forest overfits a few clinical columns, and gains from any further one, even from noise.
_GAIN_LEARNER = "logistic_regression"


class Selection(Section):
    bootstraps: int = Field(1000, ge=1, le=100_000)
    """Bootstraps in each of the two stages."""
    max_correlation: float = Field(0.8, gt=0, le=1)
    lasso_folds: int = Field(10, ge=2)
    min_frequency: float = Field(0.5, ge=0, lt=1)
    """Stage 1 keeps the features chosen in more than this share of bootstraps."""
    min_icc: float | None = Field(None, gt=0, lt=1)
    """Drop features whose ICC under a slightly changed mask is lower. Needs masks."""
    inner_folds: int = Field(5, ge=2)
    """Folds inside each training part, for calibration. Each selects anew."""


@register
class Signature(ClassifierStudy):
    """A radiomics signature by nested bootstrap stability selection."""

    title = "A radiomics signature"
    checklists = ("clear", "tripod-ai", "metrics")

    kind: Literal["signature"]
    classifiers: list[str] = Field(["random_forest", "logistic_regression", "svm"], min_length=1)
    """The first is the headline. `xgboost` is also known. Without `positive` there is no `svm`."""
    selection: Selection = Selection()
    smote: bool = True
    headline_arm: Literal["radiomics", "clinical", "fusion"] = "radiomics"
    """The arm that the report leads with and `model/` holds. `fusion` is both kinds of column."""

    defaults: ClassVar[dict[str, Any]] = {
        "grids": {"random_forest": {"trees": [500], "depth": [None]}}
    }

    @classmethod
    def completed(cls, raw: dict[str, Any]) -> dict[str, Any]:
        usual = cls.model_fields["classifiers"].default
        for_classes = {"classifiers": [name for name in usual if not LEARNERS[name].binary_only]}
        return super().completed(for_classes | raw if raw.get("positive") is None else raw)

    def _method(self, classifier: str, arm: str) -> Method:
        return classifier, arm, self._arm(classifier, arm).variant

    def _arm(self, classifier: str, name: str, seed: int = 0) -> SelectedClassifier:
        return SelectedClassifier(
            name=name,
            target_sensitivity=self.target_sensitivity,
            learner=classifier,
            grid=self.grid_of(classifier),
            seed=seed,
            signature=name != "clinical",
            clinical=name != "radiomics",
            smote=self.smote,
        )

    @property
    def headlines(self) -> list[Method]:
        arms = dict.fromkeys([self.headline_arm, *ARMS])
        return [self._method(self.classifiers[0], arm) for arm in arms]

    @property
    def comparisons(self) -> list[Comparison]:
        first, *others = self.classifiers
        lead, both = self.headlines[0], self._method(first, "fusion")
        gain = self._method(_GAIN_LEARNER, "fusion"), self._method(_GAIN_LEARNER, "clinical")
        return [
            ("gain", *gain),
            ("arms", both, self._method(first, "radiomics")),
            *(("models", lead, self._method(other, self.headline_arm)) for other in others),
        ]

    @property
    def plain(self) -> PlainArm:
        """On the columns that the headline may choose from."""
        arm = self.headline_arm
        return PlainArm(radiomic=arm != "clinical", clinical=arm != "radiomics")

    def arms(self, run: Run, cohort: Cohort) -> list[Arm]:
        names: list[str] = [self.headline_arm]
        if cohort.clinical_columns and run.protocol in self.protocols:
            names = list(dict.fromkeys([self.headline_arm, *ARMS]))
        return [self._arm(run.model, name, run.seed) for name in names]

    def sources(self, name: str, cohort: Cohort) -> list[Source]:
        if self.selection.min_icc:
            return [MaskRadiomics(perturbed=True)]
        return super().sources(name, cohort)

    def model_uses(self, name: str, cohort: Cohort) -> Uses:
        return Uses(masks=not cohort.is_table, clinical=self.headline_arm != "radiomics")

    def misfit(self, name: str, cohort: Cohort) -> str | None:
        if cohort.is_table and self.selection.min_icc:
            return "`min_icc` needs masks, which a feature table lacks"
        if self.headline_arm != "radiomics" and not cohort.clinical_columns:
            return f"the arm {self.headline_arm!r} needs `clinical` columns in its cohort"
        return None

    def plan(self, fits: FitPlan) -> None:
        (source,) = self.sources(fits.name, fits.cohort.settings)
        columns = source.plan(fits.cohort)
        for protocol, fold in fits.folds:
            select = Select(
                title=fits.title(f"{protocol} fold {fold}"),
                size=self._selection_size(fits),
                protocol=protocol,
                fold=fold,
                columns=columns,
                train=fits.cases(protocol, fold, "features").train,
                selection=self.selection.model_dump(),
                seed=fits.seed,
            )
            selection = fits.add(select).output("selection.json")
            for table in ("selection", "selection_sets"):
                fits.parts[table].append(selection)
            for classifier in self._learners(protocol, fits.cohort.settings):
                run = Run(protocol, classifier, fold, fits.seed)
                arms = self.arms(run, fits.cohort.settings)
                fits.add_column_fit(ClassifySignature, run, arms, source, columns, selection)
        fits.add_plain(self.plain, columns=columns)
        if self.leakage_probe:
            self._plan_probe(fits, columns)

    def _learners(self, protocol: str, cohort: Cohort) -> list[str]:
        if protocol not in self.protocols:
            return self.classifiers[:1]
        for_gain = [_GAIN_LEARNER] if cohort.clinical_columns else []
        return list(dict.fromkeys([*self.classifiers, *for_gain]))

    def _plan_probe(self, fits: FitPlan, columns: Columns) -> None:
        job = LeakySignature(
            title=fits.name,
            size=self._selection_size(fits),
            columns=columns,
            cases=fits.cases(FINAL, FINAL_FOLD, "features").train,
            target=fits.target,
            arm=self._arm(self.classifiers[0], "radiomics", fits.seed),
            selection=self.selection.model_dump(),
            folds=self.folds,
        )
        honest = self._method(self.classifiers[0], "radiomics")
        fits.leaky = [fits.add(job).output("predictions.parquet")], honest

    def _selection_size(self, fits: FitPlan) -> float:
        return fits.cohort.thousands * self.selection.bootstraps / 1000

    def report(self, results: "StudyResults") -> "StudyReport":
        from dentflow.studies.signature.report import SignatureReport

        return SignatureReport(results)
