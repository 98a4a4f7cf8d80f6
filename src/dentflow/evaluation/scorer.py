"""Scoring one method's predictions, with the uncertainty that suits how they were made."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from dentflow.common.errors import InputError
from dentflow.evaluation.bootstrap import PatientBootstrap, Scores
from dentflow.evaluation.flat_folds import in_flat_fold, level_flat_folds
from dentflow.evaluation.intervals import TRAINING_INFLATION, Score
from dentflow.evaluation.metrics import OVERALL, metric_of, overall_metrics
from dentflow.splits.balance import patients_in
from dentflow.splits.protocols import PROBE
from dentflow.targets.target import Target

AUC = ("auc", OVERALL)
_STEADY_AUCS, _STEADY_INFLATION = (0.85, 0.95), 1.4
_shared_bootstrap = lru_cache(64)(PatientBootstrap)


@dataclass(frozen=True)
class Scorer:
    target: Target
    replicates: int = 2000
    seed: int = 0
    level: float = 0.95  # of every interval; tests are at 1 - level

    def __post_init__(self) -> None:
        if not 0 < self.level < 1:
            raise InputError(f"an interval's level lies between 0 and 1, as 0.95; got {self.level}")

    @property
    def primary(self) -> tuple[str, str]:
        return self.target.primary_metric, OVERALL

    @property
    def ranking(self) -> tuple[str, str]:
        return self.target.ranking_metric, OVERALL

    def bootstrap(self, rows: pd.DataFrame) -> PatientBootstrap:
        return _shared_bootstrap(frozenset(rows["group"].tolist()), self.replicates, self.seed)

    def fixed(self, rows: pd.DataFrame, bootstrap: PatientBootstrap | None = None) -> Scores:
        """The scores of one fit, on patients who had no part in any of the training."""
        return (bootstrap or self.bootstrap(rows)).scores(rows, self.target)

    def pooled(self, rows: pd.DataFrame, bootstrap: PatientBootstrap | None = None) -> Scores:
        """The scores over all of a protocol's folds. Those from one `bootstrap` are paired."""
        flat = in_flat_fold(rows, self.target)
        scores = self.fixed(level_flat_folds(rows, self.target) if flat.any() else rows, bootstrap)
        for metric, label in scores if flat.any() else ():
            if metric == self.target.ranking_metric:
                scores[metric, label] = self._with_unranked(
                    scores[metric, label], rows, flat.mean()
                )
        if not is_cross_validated(rows):
            return scores
        inflation = self._inflation(scores)
        return {
            key: replace(score, inflation=inflation * metric_of(self.target, *key).inflation_factor)
            for key, score in scores.items()
        }

    def _with_unranked(self, ranking: Score, rows: pd.DataFrame, share: float) -> Score:
        """Ties do not vary under resampling, yet they tell no more than a random ranking does."""
        patients = patients_in(self.target.required(rows["label"]), rows["group"])
        error = share * np.sqrt((1 / patients[patients > 0]).mean() / 6)  # of the AUC of noise
        error *= np.ptp(ranking.bounds)
        noise = np.random.default_rng(self.seed).normal(0, error, len(ranking.values) - 1)
        return replace(ranking, values=ranking.values + np.r_[0, noise])

    def _inflation(self, scores: Scores) -> float:
        """A model that clearly ranks almost all cases right varies less with its training."""
        ranking = replace(scores[self.ranking], inflation=TRAINING_INFLATION)
        least_auc = np.interp(ranking.interval(0.95)["low"], ranking.bounds, (0, 1))
        inflations = TRAINING_INFLATION, _STEADY_INFLATION
        return float(np.interp(np.nan_to_num(least_auc), _STEADY_AUCS, inflations))


def most_inflation(target: Target) -> float:
    factors = (metric_of(target, name).inflation_factor for name in overall_metrics(target))
    return TRAINING_INFLATION * max(factors)


def is_cross_validated(rows: pd.DataFrame) -> bool:
    """Whether these patients also trained each other's models. Centres taken together do."""
    protocol = rows["protocol"].iloc[0]
    several_centers = protocol == "cross_center" and rows["fold"].nunique() > 1
    return protocol in ("internal", PROBE) or several_centers
