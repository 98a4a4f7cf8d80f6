"""How steady features are under a changed mask, and selections under changed patients."""

import numpy as np
import pandas as pd


def intraclass_correlation(ratings: np.ndarray) -> float:
    """ICC(2,1), absolute agreement, of (cases, readings). Cases with a blank are left out."""
    ratings = ratings[~np.isnan(ratings).any(axis=1)]
    cases, readings = ratings.shape
    if cases < 2 or np.ptp(ratings) == 0:
        return np.nan
    by_case, by_reading = ratings.mean(axis=1), ratings.mean(axis=0)
    between, shift = readings * by_case.var(ddof=1), cases * by_reading.var(ddof=1)
    residual = ratings - by_case[:, None] - by_reading + ratings.mean()
    error = (residual**2).sum() / ((cases - 1) * (readings - 1))
    total = between + (readings - 1) * error + readings * (shift - error) / cases
    return float((between - error) / total)


def feature_iccs(features: pd.DataFrame, perturbed: pd.DataFrame) -> pd.Series:
    """Each feature's ICC over the cases of `features`. Both tables are indexed by sample."""
    readings = [features, *(reading for _, reading in perturbed.groupby("perturbation"))]
    stack = np.stack(
        [reading.reindex_like(features).to_numpy(float) for reading in readings], axis=-1
    )
    iccs = [intraclass_correlation(ratings) for ratings in stack.swapaxes(0, 1)]
    return pd.Series(iccs, features.columns, name="icc", dtype=float).rename_axis("feature")


def nogueira_index(selections: list[list[str]], features: int) -> float:
    """1 when all selections are the same, about 0 when they are as if drawn at random."""
    shares = pd.Series(
        [name for selection in selections for name in selection]
    ).value_counts() / len(selections)
    chosen = shares.sum() / features
    if len(selections) < 2 or chosen in (0, 1):
        return np.nan
    variance = len(selections) / (len(selections) - 1) * (shares * (1 - shares)).sum() / features
    return float(1 - variance / (chosen * (1 - chosen)))
