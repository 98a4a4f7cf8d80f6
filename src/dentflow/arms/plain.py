"""The baseline of every study: what a user would write in ten lines."""

from dataclasses import dataclass

import pandas as pd

from dentflow.arms.classifier import ClassifierArm, ClassifierFit
from dentflow.arms.features import Features
from dentflow.classifiers.classifier import Classifier
from dentflow.classifiers.cross_fitted import no_skill
from dentflow.classifiers.penalised import fit_logistic
from dentflow.classifiers.preparation import Preparation
from dentflow.cnn.vectors import LAST_LAYER
from dentflow.common.methods import PLAIN
from dentflow.splits.fold import Fold


@dataclass(frozen=True, kw_only=True)
class PlainArm(ClassifierArm):
    """It learns from the validation patients too, since it needs none."""

    kind = "plain"

    name: str = PLAIN[1]
    backbone: str | None = None  # or else it takes columns
    radiomic: bool = True
    clinical: bool = True

    @property
    def variant(self) -> str:
        return PLAIN[2]

    def fit(self, features: Features, fold: Fold) -> ClassifierFit:
        fold = fold.without_validation()
        table, labels = self._table(features, fold.train.index), fold.train["label"].to_numpy()
        preparation = Preparation.fit(table)
        if preparation.columns:
            folds = fold.inner_folds(self.seed)
            fitted = fit_logistic(preparation(table), labels, folds, lasso=not self.backbone)
        else:
            fitted = no_skill(labels)
        calibration = fold.target.calibrate(
            fitted.held_out, labels, fold.log_prevalence, self.target_sensitivity
        )
        classifier = Classifier(preparation, fitted.model)
        return ClassifierFit(fold.target, calibration, classifier, fitted.tuned)

    def inputs(self, fit: ClassifierFit, features: Features, cases: pd.Index) -> pd.DataFrame:
        return self._table(features, cases)

    def describe(self) -> dict[str, str]:
        model = "a LASSO on the standardised columns"
        if self.backbone:
            model = f"a logistic regression on the last layer of the frozen {self.backbone}"
        return {
            "plain": f"The plain baseline was {model}, class-weighted, with its penalty chosen by "
            "patient-grouped cross-validation."
        }

    def _table(self, features: Features, cases: pd.Index) -> pd.DataFrame:
        if self.backbone:
            return pd.DataFrame(features.vectors[LAST_LAYER].of(cases), cases)
        return features.some_columns(self.radiomic, self.clinical).loc[cases]
