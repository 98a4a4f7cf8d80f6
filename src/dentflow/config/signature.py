"""The `signature` study."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from dentflow.common.methods import Comparison, Method
from dentflow.config.base import Section
from dentflow.config.classifiers import ClassifierStudy

ARMS = ("radiomics", "clinical", "fusion")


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


class Signature(ClassifierStudy):
    """A radiomics signature by nested bootstrap stability selection."""

    kind: Literal["signature"]
    positive: str
    """The outcome to predict, against the rest."""
    classifiers: list[str] = Field(["random_forest", "logistic_regression", "svm"], min_length=1)
    """The first is the headline. `xgboost` is also known."""
    selection: Selection = Selection()
    smote: bool = True
    headline_arm: Literal["radiomics", "clinical", "fusion"] = "radiomics"
    """The arm that the report leads with and `model/` holds. `fusion` is both kinds of column."""

    defaults: ClassVar[dict[str, Any]] = {
        "grids": {"random_forest": {"trees": [500], "depth": [None]}}
    }

    def _method(self, classifier: str, arm: str) -> Method:
        return classifier, arm, "smote" if self.smote else "plain"

    @property
    def headlines(self) -> list[Method]:
        arms = dict.fromkeys([self.headline_arm, *ARMS])
        return [self._method(self.classifiers[0], arm) for arm in arms]

    @property
    def comparisons(self) -> list[Comparison]:
        first, *others = self.classifiers
        lead, both = self.headlines[0], self._method(first, "fusion")
        return [
            ("gain", both, self._method(first, "clinical")),
            ("arms", both, self._method(first, "radiomics")),
            *(("models", lead, self._method(other, self.headline_arm)) for other in others),
        ]
