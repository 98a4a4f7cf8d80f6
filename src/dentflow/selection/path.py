"""Stage 1 run once on the patients as they are, with its whole path kept for a figure."""

from dataclasses import dataclass

import numpy as np

from dentflow.selection.lasso import coefficient_path, held_out_deviances, lambda_path
from dentflow.selection.redundancy import drop_redundant
from dentflow.selection.stages import Resamples
from dentflow.selection.vectors import standardised

_STEPS_PAST_THE_LEAST = 20  # enough to see the deviance rise again


@dataclass(frozen=True)
class LassoPath:
    kept: np.ndarray  # the features that passed the Spearman filter
    folds: np.ndarray  # each case's
    penalties: np.ndarray
    coefficients: np.ndarray  # (penalty, kept feature), for a standard deviation
    deviances: np.ndarray  # cross-validated, for a case

    @property
    def best(self) -> int:
        return int(self.deviances.argmin())


def lasso_path(cohort: Resamples, most_correlation: float, folds: int) -> LassoPath:
    outcome, once = cohort.outcome, np.ones(len(cohort.outcome))
    shuffled = np.random.default_rng(cohort.seed).permutation(len(cohort.patient_outcome))
    fold = cohort.deal(shuffled, folds)
    kept = drop_redundant(cohort.ranks, outcome, once, most_correlation)
    features = standardised(cohort.features[kept], once)
    penalties = lambda_path(features, outcome, once)
    deviances = held_out_deviances(features, outcome, once, fold, penalties, _STEPS_PAST_THE_LEAST)
    penalties = penalties[: len(deviances)]
    coefficients = coefficient_path(features, outcome, once, penalties)
    return LassoPath(kept, fold, penalties, coefficients, deviances / len(outcome))
