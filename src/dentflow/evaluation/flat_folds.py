"""Folds whose model gives every case the same scores, as after an empty signature.

That constant is the training patients' class share, which is high just where the test patients'
is low. Pooled as they are, such folds would rank their cases against each other, and wrongly.
"""

import numpy as np
import pandas as pd

from dentflow.targets.target import Target

_ROUNDING = 1e-9


def in_flat_fold(rows: pd.DataFrame, target: Target) -> np.ndarray:
    """For one method's rows. A fold of one class may be constant by being right, so is not flat."""
    scores = _scores(rows, target)
    labels, folds = pd.factorize(rows["label"])[0], pd.factorize(rows["fold"])[0]
    runs = pd.factorize(rows["seed"])[0] * (folds.max() + 1) + folds
    flat = np.zeros(len(rows), bool)
    for run in np.unique(runs):
        inside = runs == run
        constant = np.ptp(scores[inside], axis=0).max() < _ROUNDING
        flat[inside] = constant and np.ptp(labels[inside]) > 0
    return flat


def level_flat_folds(rows: pd.DataFrame, target: Target) -> pd.DataFrame:
    """One method's rows, in which all flat folds share their mean scores. Calls stay."""
    flat = in_flat_fold(rows, target)
    if not flat.any():
        return rows
    scores = _scores(rows, target)
    scores[flat] = scores[flat].mean(axis=0)
    return rows.assign(**dict(zip(target.score_columns, scores.T, strict=True)))


def _scores(rows: pd.DataFrame, target: Target) -> np.ndarray:
    return np.column_stack([rows[name] for name in target.score_columns])
