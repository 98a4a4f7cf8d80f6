"""The calibration slope and intercept: logistic regressions of the truth on the predicted log-odds.

Each is fitted once, on the samples as they are. Under other weights it moves by the samples'
influences, since a fit for each bootstrap replicate would cost more than all other metrics.
"""

import numpy as np
from scipy.special import expit, logit

_NEAREST_CERTAINTY = 1e-12
_MOST_LEVERAGE = 0.9
_MOST_STEPS = 100
_TOLERANCE = 1e-9


def calibration_slope(
    probability: np.ndarray, is_positive: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Under 1, the probabilities are too extreme. Undefined unless the classes overlap."""
    odds = log_odds(probability)
    positives, negatives = odds[is_positive], odds[~is_positive]
    overlap = (
        len(positives)
        and len(negatives)
        and positives.min() < negatives.max() - _TOLERANCE
        and negatives.min() < positives.max() - _TOLERANCE
    )
    if not overlap:
        return np.full(weights.shape[1], np.nan)
    design = np.column_stack([np.ones(len(odds)), (odds - odds.mean()) / odds.std()])
    return _last_coefficient(design, np.zeros(len(odds)), is_positive, weights) / odds.std()


def calibration_intercept(
    probability: np.ndarray, is_positive: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """With the slope held at 1. Above 0, the probabilities are too low on the whole."""
    if is_positive.all() or not is_positive.any():
        return np.full(weights.shape[1], np.nan)
    design = np.ones((len(probability), 1))
    return _last_coefficient(design, log_odds(probability), is_positive, weights)


def log_odds(probability: np.ndarray) -> np.ndarray:
    return logit(probability.astype(float).clip(_NEAREST_CERTAINTY, 1 - _NEAREST_CERTAINTY))


def _last_coefficient(
    design: np.ndarray, offset: np.ndarray, outcome: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    coefficients = np.zeros(design.shape[1])
    for _ in range(_MOST_STEPS):
        fitted = expit(offset + design @ coefficients)
        variances = (fitted * (1 - fitted)).clip(_NEAREST_CERTAINTY)
        pull = np.linalg.solve((design.T * variances) @ design, design.T)
        influence = pull * (outcome - fitted)
        step = influence.sum(axis=1)
        size = np.abs(step).max()
        if size < _TOLERANCE:
            # A sample draws the fit towards itself, so its residual understates its influence.
            leverage = (variances * (pull * design.T).sum(axis=0)).clip(max=_MOST_LEVERAGE)
            return coefficients[-1] + (influence[-1] / (1 - leverage)) @ (weights - 1)
        # Far from the optimum, a whole Newton step overshoots.
        coefficients += step / max(1, size / (1 + np.abs(coefficients).max() / 2))
    return np.full(weights.shape[1], np.nan)
