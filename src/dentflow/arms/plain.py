"""The baseline of every study: what a user would write in ten lines."""

from dataclasses import dataclass

import pandas as pd

from dentflow.arms.classifier import ClassifierArm, ClassifierFit
from dentflow.arms.features import Features
from dentflow.arms.learning import learning_of
from dentflow.classifiers.classifier import Classifier
from dentflow.classifiers.preparation import Preparation
from dentflow.cnn.vectors import LAST_LAYER
from dentflow.common.methods import PLAIN
from dentflow.splits.fold import Fold
from dentflow.targets.target import Target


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
        learning = learning_of(fold.target)(fold, self.seed)
        table = self._table(features, fold.train.index)
        preparation, fitted = Preparation.fit(table), learning.without_features()
        if preparation.columns:
            fitted = learning.plain(preparation(table), lasso=not self.backbone)
        calibration = fold.calibrate(fitted.held_out, fold.train, self.target_sensitivity)
        classifier = Classifier(preparation, fitted.model)
        return ClassifierFit(fold.target, calibration, classifier, fitted.tuned)

    def inputs(self, fit: ClassifierFit, features: Features, cases: pd.Index) -> pd.DataFrame:
        return self._table(features, cases)

    def describe(self, target: Target) -> dict[str, str]:
        words, model = learning_of(target).words, "a LASSO on the standardised columns"
        if self.backbone:
            model = f"{words.plain_on_vectors} on the last layer of the frozen {self.backbone}"
        return {
            "plain": f"The plain baseline was {model}{words.plain_weights}, with its penalty "
            "chosen by patient-grouped cross-validation."
        }

    def _table(self, features: Features, cases: pd.Index) -> pd.DataFrame:
        if self.backbone:
            return pd.DataFrame(features.vectors[LAST_LAYER].of(cases), cases)
        return features.some_columns(self.radiomic, self.clinical).loc[cases]
