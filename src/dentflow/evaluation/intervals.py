"""From a score's bootstrap replicates to its interval and its test. See docs/intervals.md."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from dentflow.evaluation.confusion import defined_mean

Bounds = tuple[float, float]
Interval = dict[str, float]
INTERVAL = ["estimate", "low", "high"]
UNBOUNDED: Bounds = (-np.inf, np.inf)
# A patient who is tested in one fold trains the others, which can double the variance.
TRAINING_INFLATION = 2.0
_UNSEEN_ERRORS = 0.5  # what a small sample may have missed, in patients
_LEAST_UNIT = 1e-12  # for a model without any error
_PRIOR_DEGREES = 2  # with these, all-right counts get about Clopper and Pearson's bound


@dataclass(frozen=True)
class Score:
    """A metric on some patients. Its interval is Wilson's, for an effective number of them."""

    values: np.ndarray  # the estimate, followed by its replicates
    bounds: Bounds
    patients: float  # the independent patients that it rests on
    inflation: float = 1.0  # of the replicates' variance
    chance: float = np.nan  # what the same predictions would score if they were shuffled
    unit: float = 1.0  # stands in for the span of a metric that lacks a bound

    @property
    def estimate(self) -> float:
        return float(self.values[0])

    def interval(self, level: float) -> Interval:
        """All values that `p_value` does not reject."""
        estimate, (least, most) = self.estimate, self.bounds
        if np.isnan(estimate) or not self.patients:
            return {"estimate": estimate, "low": np.nan, "high": np.nan}
        reach = stdtrit(self._degrees, (1 + level) / 2) ** 2 * self._dispersion()
        # Solve (estimate - x)² = reach * variance(x), which is a quadratic in x.
        square, linear, constant = self._variance_function
        leading = 1 - reach * square
        centre = (estimate + reach * linear / 2) / leading
        half = np.sqrt(max(centre**2 - (estimate**2 - reach * constant) / leading, 0))
        low = np.clip(centre - half, least, max(estimate, least))
        high = np.clip(centre + half, min(estimate, most), most)
        return {"estimate": estimate, "low": float(low), "high": float(high)}

    def p_value(self, null: float) -> float:
        """Two-sided."""
        if np.isnan(self.estimate) or not self.patients:
            return np.nan
        if self.estimate == null:
            return 1.0
        variance = self._dispersion() * np.polyval(self._variance_function, null)
        with np.errstate(divide="ignore"):
            return float(2 * stdtr(self._degrees, -abs(self.estimate - null) / np.sqrt(variance)))

    def minus(self, other: "Score") -> "Score":
        """The difference. It is paired if both come from the same resamples."""
        span = self.bounds[1] - self.bounds[0]
        # Two good models differ mostly by their training, however steady each one's score is.
        inflation = TRAINING_INFLATION if max(self.inflation, other.inflation) > 1 else 1.0
        patients, unit = min(self.patients, other.patients), min(self.unit, other.unit)
        return Score(self.values - other.values, (-span, span), patients, inflation, 0.0, unit)

    def times(self, sign: int) -> "Score":
        """For a difference, which -1 turns round."""
        return replace(self, values=sign * self.values)

    def over_runs(self, estimates: np.ndarray, level: float) -> Interval:
        """The t-interval over folds or seeds, no narrower than these patients can support."""
        spread = t_interval(estimates, level, self.bounds)
        if np.isnan(spread["low"]):
            return spread
        floor = replace(self, values=np.array([spread["estimate"]])).interval(level)
        return spread | {
            "low": min(spread["low"], floor["low"]),
            "high": max(spread["high"], floor["high"]),
        }

    @property
    def variance(self) -> float:
        """The replicates' own, before any inflation."""
        replicates = self.values[1:][np.isfinite(self.values[1:])]
        return float(replicates.var()) if len(replicates) else 0.0

    @property
    def _degrees(self) -> float:
        return self.patients + _PRIOR_DEGREES

    @property
    def _variance_function(self) -> tuple[float, float, float]:
        """How the variance falls towards the bounds, as a polynomial in the true value."""
        least, most = self.bounds
        if np.isfinite(least) and np.isfinite(most):
            return -1.0, least + most, -least * most
        if np.isfinite(least):
            return 0.0, self._span, -least * self._span
        if np.isfinite(most):
            return 0.0, -self._span, most * self._span
        return 0.0, 0.0, self._span**2

    @property
    def _span(self) -> float:
        span = self.bounds[1] - self.bounds[0]
        return span if np.isfinite(span) else max(self.unit, _LEAST_UNIT)

    def _dispersion(self) -> float:
        """One over the effective number of patients.

        Resampling cannot show an error that the sample lacks. So near a bound, where the
        replicates no longer vary, this goes over into the plain number of patients.
        """
        prior = _UNSEEN_ERRORS * self._span**2 / self.patients
        at_estimate = max(float(np.polyval(self._variance_function, self.estimate)), 0)
        return (self.inflation * self.variance + prior / self.patients) / (at_estimate + prior)


def mean_score(scores: Sequence[Score]) -> Score:
    """The mean of scores on separate patients, from the same resamples."""
    values = defined_mean(np.stack([score.values for score in scores], axis=-1))
    counts = np.array([score.patients for score in scores if score.patients])
    patients = len(counts) ** 2 / (1 / counts).sum() if len(counts) else 0.0
    inflation = max(score.inflation for score in scores)
    return replace(scores[0], values=values, patients=patients, inflation=inflation)


def t_interval(values: np.ndarray, level: float = 0.95, bounds: Bounds = UNBOUNDED) -> Interval:
    """The mean of the defined values, and its t-interval, cut off at the bounds."""
    values = values[~np.isnan(values)]
    count = len(values)
    mean = values.mean() if count else np.nan
    error = values.std(ddof=1) / count**0.5 if count > 1 else np.nan
    half = stdtrit(count - 1, (1 + level) / 2) * error
    low, high = np.clip([mean - half, mean + half], *bounds)
    return {"estimate": mean, "low": low, "high": high}


def holm(p_values: np.ndarray) -> np.ndarray:
    """A test that could not be made stays undefined, and does not count."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)
