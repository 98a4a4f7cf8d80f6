"""A classifier on a fold's signature, tuned and calibrated by the inner folds of its selection."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dentflow.arms.classifier import ClassifierArm, ClassifierFit
from dentflow.arms.features import Features
from dentflow.classifiers.classifier import Classifier, best_candidate
from dentflow.classifiers.learners import Cases, fit_candidates
from dentflow.classifiers.preparation import Preparation
from dentflow.common.layout import CLINICAL_PREFIX
from dentflow.splits.fold import Fold
from dentflow.targets.target import Target


@dataclass(frozen=True, kw_only=True)
class SelectedClassifier(ClassifierArm):
    kind = "selected"

    signature: bool = True
    clinical: bool = False
    smote: bool = True

    @property
    def variant(self) -> str:
        return "smote" if self.smote else "plain"

    def fit(self, features: Features, fold: Fold) -> ClassifierFit:
        labels, inner_folds = fold.train["label"], features.selection["inner"]
        by_fold = []
        for inner in inner_folds:
            table = self._columns(features, inner["features"])
            candidates = self.candidates(table, labels.drop(inner["held"]))
            by_fold.append([each.logits(table.loc[inner["held"]]) for _, each in candidates])
        logits = list(np.concatenate(by_fold, axis=1))
        truth = labels[[sample for inner in inner_folds for sample in inner["held"]]].to_numpy()
        best = best_candidate(logits, truth)
        shift = fold.prior_shift if self.smote else np.zeros_like(fold.prior_shift)
        calibration = fold.target.calibrate(logits[best], truth, shift, self.target_sensitivity)
        table = self._columns(features, features.selection["features"])
        point, classifier = self.candidates(table, labels)[best]
        return ClassifierFit(fold.target, calibration, classifier, point)

    def candidates(self, table: pd.DataFrame, labels: pd.Series) -> list[tuple[Any, Classifier]]:
        train = table.loc[labels.index]
        preparation = Preparation.fit(train)
        if self.smote:
            values, outcome = preparation.oversampled(train, labels.to_numpy(), self.seed)
        else:
            values, outcome = preparation(train), labels.to_numpy()
        cases = Cases(values, outcome, np.ones(len(outcome)))
        fitted = fit_candidates(self.learner, cases, self.grid, self.seed)
        return [(point, Classifier(preparation, model)) for point, model in fitted]

    def inputs(self, fit: ClassifierFit, features: Features, cases: pd.Index) -> pd.DataFrame:
        return features.columns.loc[cases]

    def describe(self, target: Target) -> dict[str, str]:
        what, how = target.calibration_in_words
        return {
            "scaling": "Numeric features were standardised.",
            "calibration": f"{what} were calibrated with {how}, on the predictions of an inner "
            "cross-validation in which each fold repeated the selection.",
        }

    def _columns(self, features: Features, selected: list[str]) -> pd.DataFrame:
        names = list(selected) if self.signature else []
        if self.clinical:
            names += [name for name in features.columns if name.startswith(CLINICAL_PREFIX)]
        return features.columns[names]
