"""The signature protocol as it is often published, to show what its leak is worth."""

from typing import Any

import numpy as np
import pandas as pd

from dentflow.arms.selected import SelectedClassifier
from dentflow.classifiers.preparation import Preparation
from dentflow.evaluation.predictions import prediction_rows
from dentflow.selection.nested import against_the_rest
from dentflow.selection.stages import Resamples, select
from dentflow.splits.balance import stratified_folds
from dentflow.targets.calibration import Calibration
from dentflow.targets.multiclass import Multiclass


class _SplitCopies(Resamples):
    """As with a plain cv.glmnet on a bootstrap, copies of a patient fall into different folds."""

    def lasso_rows(
        self, copies: np.ndarray, fold: np.ndarray, number: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        drawn = np.arange(len(copies)).repeat(copies.astype(int))
        shuffled = np.random.default_rng([self.seed, number]).permutation(len(drawn))
        return drawn, np.ones(len(drawn)), shuffled % (fold.max() + 1)


def leaky_predictions(
    features: pd.DataFrame,
    patients: pd.DataFrame,
    classes: list[str],
    selection: dict[str, Any],
    arm: SelectedClassifier,
    folds: int,
    threads: int = 1,
) -> pd.DataFrame:
    """SMOTE and selection see everyone; then the rows, made-up ones too, are cross-validated."""
    everyone, seed = features.loc[patients.index], arm.seed
    preparation = Preparation.fit(everyone)
    values, labels = preparation.oversampled(everyone, patients["label"].to_numpy(), seed)
    names = pd.Index([f"row {number}" for number in range(len(labels))], name="sample_id")
    table = pd.DataFrame(values, names, preparation.names)
    rows = pd.DataFrame({"label": labels, "group": names}, names)
    chosen = table
    if preparation.names:
        keys = ("bootstraps", "max_correlation", "lasso_folds", "min_frequency")
        bootstraps, correlation, inner, frequency = (selection[key] for key in keys)
        support = np.zeros(table.shape[1], bool)
        for outcome in against_the_rest(labels).values():
            resamples = _SplitCopies(values, outcome, np.arange(len(labels)), seed)
            support |= select(resamples, bootstraps, correlation, inner, frequency, threads).support
        chosen = table.loc[:, support]
    as_given = Calibration(1, [0] * len(classes), 0.5 if len(classes) == 2 else None)
    parts, assigned = [], stratified_folds(rows, folds, str(seed))
    for fold, test in rows.groupby(assigned):
        _, classifier = arm.candidates(chosen, rows["label"].drop(test.index))[0]
        logits = classifier.logits(chosen.loc[test.index])
        part = prediction_rows(list(test.index), logits, as_given, Multiclass(classes))
        parts.append(
            part.assign(fold=fold, group=test.index, label=[classes[i] for i in test["label"]])
        )
    return pd.concat(parts, ignore_index=True).assign(seed=seed)
