"""The two stages. Each bootstrap has its own seed, so the number of threads changes nothing."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from dentflow.selection.lasso import PATIENCE, cross_validated_lasso
from dentflow.selection.redundancy import dense_ranks, drop_redundant
from dentflow.selection.stepwise import stepwise_aic

_CLEAR_LEAD_P = 0.05


class Resamples:
    """Bootstraps of whole patients, as the number of copies of each case."""

    def __init__(
        self, cases: np.ndarray, outcome: np.ndarray, groups: np.ndarray, seed: int
    ) -> None:
        self.features = np.ascontiguousarray(cases.T, np.float64)
        self.outcome, self.seed = outcome.astype(np.float64), seed
        self.ranks = dense_ranks(self.features)
        self.patients = np.unique(groups, return_inverse=True)[1]
        self.patient_outcome = np.bincount(self.patients, self.outcome) / np.bincount(self.patients)

    def draw(self, stage: int, number: int, folds: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Each case's copies and its stratified CV fold. All copies of a patient share a fold."""
        random, count = np.random.default_rng([self.seed, stage, number]), len(self.patient_outcome)
        copies = np.bincount(random.integers(count, size=count), minlength=count)
        fold = self.deal(random.permutation(np.flatnonzero(copies)), folds)
        return copies[self.patients].astype(np.float64), fold

    def deal(self, shuffled_patients: np.ndarray, folds: int) -> np.ndarray:
        """Each case's fold, when these patients are dealt out by their outcome."""
        by_outcome = np.argsort(self.patient_outcome[shuffled_patients], kind="stable")
        fold = np.zeros(len(self.patient_outcome), np.int64)
        fold[shuffled_patients[by_outcome]] = np.arange(len(by_outcome)) % folds
        return fold[self.patients]

    def lasso_rows(
        self, copies: np.ndarray, fold: np.ndarray, number: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The drawn cases, with their weights and folds."""
        drawn = np.flatnonzero(copies)
        return drawn, copies[drawn], fold[drawn]

    def lasso(
        self, number: int, most_correlation: float, folds: int, patience: int = PATIENCE
    ) -> np.ndarray:
        """Whether stage 1 chooses each feature in this bootstrap."""
        copies, fold = self.draw(1, number, folds)
        drawn, weights, fold = self.lasso_rows(copies, fold, number)
        chosen = np.zeros(len(self.features), bool)
        if np.ptp(self.outcome[drawn]) and fold.max():
            kept = drop_redundant(self.ranks, self.outcome, copies, most_correlation)
            sample = self.features[np.ix_(kept, drawn)], self.outcome[drawn], weights
            chosen[kept] = cross_validated_lasso(*sample, fold, patience) != 0
        return chosen

    def stepwise(self, number: int, candidates: np.ndarray) -> np.ndarray:
        """Whether stage 2 chooses each feature in this bootstrap."""
        copies, _ = self.draw(2, number)
        drawn, chosen = np.flatnonzero(copies), np.zeros(len(self.features), bool)
        if len(candidates):
            features = self.features[np.ix_(candidates, drawn)]
            chosen[candidates] = stepwise_aic(features, self.outcome[drawn], copies[drawn])
        return chosen


@dataclass(frozen=True)
class Selection:
    lasso_frequency: np.ndarray
    stepwise_frequency: np.ndarray
    sets: list[tuple[tuple[int, ...], int]]  # stage 2's sets with their counts, commonest first
    clear_lead: bool
    support: np.ndarray


def select(
    resamples: Resamples,
    bootstraps: int,
    most_correlation: float,
    folds: int,
    least_frequency: float,
    threads: int,
) -> Selection:
    def repeat(stage: Callable[[int], np.ndarray]) -> np.ndarray:
        with ThreadPoolExecutor(threads) as pool:
            return np.array(list(pool.map(stage, range(bootstraps))))

    first = repeat(lambda number: resamples.lasso(number, most_correlation, folds)).mean(axis=0)
    candidates = np.flatnonzero(first > least_frequency)
    second = repeat(lambda number: resamples.stepwise(number, candidates))
    sets = Counter(tuple(np.flatnonzero(chosen).tolist()) for chosen in second).most_common()
    leader, runner_up = [*(count for _, count in sets), 0][:2]
    clear_lead = bool(bdtr(runner_up, leader + runner_up, 0.5) < _CLEAR_LEAD_P)  # a sign test
    by_majority = second.mean(axis=0) > 0.5
    support = np.isin(np.arange(len(first)), sets[0][0]) if clear_lead else by_majority
    return Selection(first, second.mean(axis=0), sets, clear_lead, support)
