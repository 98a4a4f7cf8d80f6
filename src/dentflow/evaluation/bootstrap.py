"""The patient bootstrap, and the intervals and tests that follow from it."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from dentflow.evaluation.confusion import defined_mean
from dentflow.evaluation.metrics import MetricValues, compute_metrics
from dentflow.targets.target import Target

_WEIGHTS_PER_PASS = 2_000_000


class PatientBootstrap:
    """One set of resamples of whole groups. Results from one instance are paired."""

    def __init__(self, groups: Iterable[str], replicates: int, seed: int) -> None:
        self.groups = pd.Index(sorted(set(groups)))
        count, random = len(self.groups), np.random.default_rng(seed)
        self.copies = np.ones((count, 1 + replicates), np.uint8)
        for replicate in range(1, 1 + replicates):
            drawn = random.integers(count, size=count)
            self.copies[:, replicate] = np.bincount(drawn, minlength=count)

    def metrics(self, predictions: pd.DataFrame, target: Target) -> MetricValues:
        """Each metric's estimate, followed by its replicates; averaged over seeds."""
        per_seed = [self._one_seed(rows, target) for _, rows in predictions.groupby("seed")]
        return {
            key: defined_mean(np.stack([values[key] for values in per_seed], axis=-1))
            for key in per_seed[0]
        }

    def _one_seed(self, rows: pd.DataFrame, target: Target) -> MetricValues:
        labels = target.indices(rows["label"])
        predicted = target.indices(rows["predicted"])
        probabilities = rows[target.probability_columns].to_numpy()
        groups = self.groups.get_indexer(rows["group"])
        width = max(1, _WEIGHTS_PER_PASS // len(rows))
        parts = []
        for start in range(0, self.copies.shape[1], width):
            weights = self.copies[groups, start : start + width].astype(float)
            with np.errstate(invalid="ignore"):  # a replicate may draw none of these patients
                parts.append(compute_metrics(target, labels, predicted, probabilities, weights))
        return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def percentile_interval(values: np.ndarray) -> dict[str, float]:
    """The estimate, which comes first, and the central 95% of the replicates after it."""
    replicates = values[1:][~np.isnan(values[1:])]
    low, high = np.percentile(replicates, [2.5, 97.5]) if len(replicates) else (np.nan, np.nan)
    return {"estimate": values[0], "low": low, "high": high}


def t_interval(values: np.ndarray) -> dict[str, float]:
    """The mean of the defined values, and its 95% t-interval."""
    values = values[~np.isnan(values)]
    count = len(values)
    mean = values.mean() if count else np.nan
    half = stdtrit(count - 1, 0.975) * values.std(ddof=1) / count**0.5 if count > 1 else np.nan
    return {"estimate": mean, "low": mean - half, "high": mean + half}


def two_sided_p(difference: np.ndarray) -> float:
    replicates = difference[1:][~np.isnan(difference[1:])]
    fewer = min((replicates <= 0).sum(), (replicates >= 0).sum())
    return min(1.0, 2 * (fewer + 1) / (len(replicates) + 1))


def holm(p_values: np.ndarray) -> np.ndarray:
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)
