"""Fitting and calibrating a classifier on one fold's signature."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dentflow.classifiers.classifier import Classifier, best_candidate
from dentflow.classifiers.learners import Cases, Grid, fit_candidates
from dentflow.classifiers.preparation import Preparation
from dentflow.studies.fitted import Fitted
from dentflow.studies.fold import Fold
from dentflow.targets.calibration import fit_calibration


@dataclass(frozen=True)
class SignatureFitter:
    classifier: str
    grid: Grid
    smote: bool
    target_sensitivity: float | None
    seed: int

    def fit_arms(
        self, radiomic: pd.DataFrame, clinical: pd.DataFrame, fold: Fold, selection: dict[str, Any]
    ) -> list[Fitted]:
        table, extra = radiomic.join(clinical), list(clinical.columns)
        arms = {"radiomics": (True, extra[:0])}
        if extra:
            arms |= {"clinical": (False, extra), "fusion": (True, extra)}
        fits = []
        for arm, (selected, others) in arms.items():
            outer, *inner = (
                [*own["features"] * selected, *others] for own in (selection, *selection["inner"])
            )
            held = [own["held"] for own in selection["inner"]]
            fits.append(self._fit(arm, table, fold, outer, list(zip(held, inner, strict=True))))
        return fits

    def candidates(self, table: pd.DataFrame, labels: pd.Series) -> list[tuple[Any, Classifier]]:
        own = table.loc[labels.index]
        preparation = Preparation.fit(own)
        if self.smote:
            features, outcome = preparation.oversampled(own, labels.to_numpy(), self.seed)
        else:
            features, outcome = preparation(own), labels.to_numpy()
        cases = Cases(features, outcome, np.ones(len(outcome)))
        found = fit_candidates(self.classifier, cases, self.grid, self.seed)
        return [(point, Classifier(preparation, model)) for point, model in found]

    def _fit(
        self,
        arm: str,
        table: pd.DataFrame,
        fold: Fold,
        columns: list[str],
        inner: list[tuple[list[str], list[str]]],
    ) -> Fitted:
        labels = fold.train["label"]
        by_fold = [
            [c.logits(table.loc[held]) for _, c in self.candidates(table[own], labels.drop(held))]
            for held, own in inner
        ]
        logits = list(np.concatenate(by_fold, axis=1))
        truth = labels[[sample for held, _ in inner for sample in held]].to_numpy()
        best = best_candidate(logits, truth)
        shift = fold.log_prevalence * self.smote
        calibration = fit_calibration(logits[best], truth, shift, True, self.target_sensitivity)
        point, classifier = self.candidates(table[columns], labels)[best]
        variant = "smote" if self.smote else "plain"
        return Fitted(arm, variant, classifier, calibration, point, table.loc[fold.test.index])
