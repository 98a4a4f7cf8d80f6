"""A number's calibration: a straight line, and a conformal interval around it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

LEVEL = 0.9
_SLOPE_SPREAD, _LEAST_SLOPE = 0.5, 0.01  # around 1; a flat line would lose the cases' order
_WIDENING_SPREAD = 0.25  # of the log of the width, for a standard deviation of the estimate
_MOST_LEVERAGE = 0.5


@dataclass(frozen=True)
class Band:
    intercept: float
    slope: float
    # The interval's half-width at two estimates. Between them its log is linear; beyond, constant.
    ends: list[float]
    half_widths: list[float]
    least: float | None = None  # 0 for a quantity that was never negative

    def __call__(self, logits: np.ndarray) -> np.ndarray:
        """Each case's estimate, and its interval's two limits."""
        estimates = self.intercept + self.slope * logits[:, 0].astype(np.float64)
        half = np.exp(np.interp(estimates, self.ends, np.log(self.half_widths)))
        columns = np.column_stack([estimates, estimates - half, estimates + half])
        return columns if self.least is None else columns.clip(self.least)


def fit_band(scores: np.ndarray, values: np.ndarray, patients: int) -> Band:
    """Fit on patients whom the model was not fitted to."""
    centred, offsets = scores - scores.mean(), values - values.mean()
    tiny = np.finfo(float).eps * max(np.abs(values).max(), 1)
    pull = max(np.mean((offsets - centred) ** 2), tiny**2) / _SLOPE_SPREAD**2
    information = centred @ centred + pull
    slope = max((centred @ offsets + pull) / information, _LEAST_SLOPE)
    estimates = values.mean() + slope * centred
    # A case draws the line towards itself, so its error is taken as if it had been left out.
    leverage = (1 / len(values) + centred**2 / information).clip(max=_MOST_LEVERAGE)
    errors = (np.abs(values - estimates) / (1 - leverage)).clip(tiny)

    places = (estimates - estimates.mean()) / max(estimates.std(), tiny)
    widths = np.exp(_widening(places, errors) * places)
    reach, ends = _conformal_quantile(errors / widths, patients), [places.argmin(), places.argmax()]
    return Band(
        float(values.mean() - slope * scores.mean()),
        float(slope),
        estimates[ends].tolist(),
        (reach * widths[ends]).tolist(),
        0.0 if values.min() >= 0 else None,
    )


def _widening(places: np.ndarray, errors: np.ndarray) -> float:
    """How the log of the error grows with the estimate, as it does with age or size."""
    from scipy.optimize import minimize_scalar  # slow to import, and `predict` fits nothing

    def laplace_loss(growth: float) -> float:
        usual = np.mean(errors * np.exp(-growth * places))
        return len(errors) * np.log(usual) + (growth / _WIDENING_SPREAD) ** 2 / 2

    return minimize_scalar(laplace_loss, bounds=(-1, 1)).x


def _conformal_quantile(errors: np.ndarray, patients: int) -> float:
    """A new patient's error is under the k-th least of n with a chance of k / (n + 1).

    Under nine patients even the largest is too small, and a normal tail stands in.
    """
    share = LEVEL * (patients + 1) / patients
    if share <= 1:
        return float(np.quantile(errors, share, method="interpolated_inverted_cdf"))
    spread = np.sqrt(np.mean(errors**2) * (1 + 1 / patients))
    normal = stdtrit(max(patients - 2, 1), (1 + LEVEL) / 2) * spread
    return float(max(errors.max(), normal))
