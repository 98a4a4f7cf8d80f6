"""The metrics of estimated numbers. An error is the estimate less the true value."""

from copy import copy
from operator import attrgetter
from typing import Self

import numpy as np
import pandas as pd

from dentflow.evaluation.confusion import ratio
from dentflow.evaluation.intervals import UNBOUNDED, Bounds
from dentflow.evaluation.metric_sets.metric import Metric, MetricSet, Tally

_ROUNDING = 1e-12  # of a variance, as a share of the mean square


class NumberTally(Tally):
    def __init__(
        self, labels: np.ndarray, predicted: np.ndarray, scores: np.ndarray, weights: np.ndarray
    ) -> None:
        super().__init__(labels, predicted, scores, weights)
        _, self.low, self.high = scores.T
        self.truth, self.estimates, errors = labels, predicted, predicted - labels
        self.bias, self.absolute, self.squared = map(self.mean, (errors, abs(errors), errors**2))
        self.rank_correlation = self._correlation(*map(_ranks, (labels, predicted)))

    @staticmethod
    def members(labels: np.ndarray, classes: int) -> np.ndarray:
        return np.ones((len(labels), 1), bool)

    def variance(self, values: np.ndarray) -> np.ndarray:
        centred = values - np.median(values)
        square = self.mean(centred**2)
        variance = square - self.mean(centred) ** 2
        return np.where(variance > _ROUNDING * square, variance, 0)

    def _correlation(self, truth: np.ndarray, estimates: np.ndarray) -> np.ndarray:
        """It is 0 for constant estimates, and undefined for constant true values."""
        covariance = self.mean(truth * estimates) - self.mean(truth) * self.mean(estimates)
        of_truth = self.variance(truth)
        correlation = np.nan_to_num(ratio(covariance, np.sqrt(of_truth * self.variance(estimates))))
        return np.where(of_truth > 0, correlation.clip(-1, 1), np.nan)

    def shuffled(self) -> Self:
        expected = copy(self)
        expected.absolute = self._distance_of_all_pairs()
        expected.squared = self.variance(self.truth) + self.variance(self.estimates) + self.bias**2
        expected.rank_correlation = 0 * self.rank_correlation
        expected._computed = {}
        return expected

    def _distance_of_all_pairs(self) -> np.ndarray:
        """The mean over any case's true value and any case's estimate, from running sums."""
        order, centre = np.argsort(self.estimates), np.median(self.truth)
        estimates, truth = self.estimates[order] - centre, self.truth - centre
        shares = self.weights[order] / self.total
        share, moment = (
            np.pad(each.cumsum(axis=0), ((1, 0), (0, 0)))
            for each in (shares, shares * estimates[:, None])
        )
        below = np.searchsorted(estimates, truth)
        distances = truth[:, None] * (2 * share[below] - 1) + moment[-1] - 2 * moment[below]
        return (distances * self.weights).sum(axis=0) / self.total


def _ranks(values: np.ndarray) -> np.ndarray:
    """Those of the sample, which its replicates keep."""
    return pd.Series(values).rank(pct=True).to_numpy()


def _not_negative(classes: int) -> Bounds:
    return 0, np.inf


def _root_squared(tally: NumberTally) -> np.ndarray:
    return np.sqrt(tally.squared)


def _unexplained(tally: NumberTally) -> np.ndarray:
    return ratio(tally.squared, tally.variance(tally.truth))


def _lead_over_chance(tally: NumberTally) -> np.ndarray:
    return tally.shuffled().absolute - tally.absolute


def _width(tally: NumberTally) -> np.ndarray:
    return tally.mean(tally.high - tally.low)


_absolute = attrgetter("absolute")
NUMBERS = MetricSet(
    NumberTally,
    overall={
        "mae": Metric(
            "Mean absolute error",
            _absolute,
            bounds=_not_negative,
            spoken="mean absolute error",
            is_error=True,
            is_in_label_unit=True,
            unit=_absolute,
            inflation_factor=0.85,
            lead_over_chance="mae_below_chance",
        ),
        "rmse": Metric(
            "RMSE",
            _root_squared,
            bounds=_not_negative,
            is_error=True,
            is_in_label_unit=True,
            unit=_root_squared,
        ),
        "r2": Metric(
            "R²",
            lambda tally: 1 - _unexplained(tally),
            bounds=lambda classes: (-np.inf, 1),
            unit=_unexplained,
            inflation_factor=1.5,
        ),
        "bias": Metric(
            "Bias",
            attrgetter("bias"),
            bounds=lambda classes: UNBOUNDED,
            has_chance=False,
            inflation_factor=0.85,
            is_in_label_unit=True,
            unit=_root_squared,
        ),
        "rank_correlation": Metric(
            "Rank correlation",
            attrgetter("rank_correlation"),
            bounds=lambda classes: (-1, 1),
            spoken="rank correlation",
            inflation_factor=1.5,
        ),
        "coverage": Metric(
            "Share within their interval",
            lambda tally: tally.mean((tally.low <= tally.truth) & (tally.truth <= tally.high)),
            has_chance=False,
            inflation_factor=1.5,
        ),
        "interval_width": Metric(
            "Width of the intervals",
            _width,
            bounds=_not_negative,
            has_chance=False,
            has_interval=False,  # it varies with the calibration patients, whom no resample redraws
            is_in_label_unit=True,
            unit=_width,
        ),
        "mae_below_chance": Metric(
            "Error below chance",
            _lead_over_chance,
            bounds=lambda classes: UNBOUNDED,
            is_in_label_unit=True,
            unit=_absolute,
        ),
    },
    of_calls=("mae", "rmse", "bias"),
)
