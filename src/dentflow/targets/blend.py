"""Combining several models' logits, such as a network's with the radiomics model's."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax

_PRIOR_SPREAD = 0.5  # of each weight, around an equal share


def fit_blend(logits: Sequence[np.ndarray], labels: np.ndarray) -> np.ndarray:
    """The models' weights, from patients whom none of them was fitted to.

    They are never negative and add up to 1. So a blend of one model is that model, and whatever
    a blend of two gains over it is owed to the second.
    """
    from scipy.optimize import minimize  # slow to import, and `predict` fits nothing

    stacked = np.stack(logits).astype(np.float64)
    models, _, classes = stacked.shape
    truth, equal = np.eye(classes)[labels], np.full(models, 1 / models)

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights, biases = np.split(parameters, [models])
        log_p = log_softmax(np.tensordot(weights, stacked, 1) + biases, axis=1)
        residual, away = np.exp(log_p) - truth, (weights - equal) / _PRIOR_SPREAD
        loss = away @ away / 2 - (log_p * truth).sum()
        by_weight = np.tensordot(stacked, residual) + away / _PRIOR_SPREAD
        return loss, np.r_[by_weight, residual.sum(axis=0)]

    bounds = [(0, None)] * models + [(None, None)] * classes
    start = np.r_[equal, np.zeros(classes)]
    weights = minimize(loss_and_gradient, start, jac=True, bounds=bounds).x[:models]
    return weights / weights.sum() if weights.any() else equal


def blend(logits: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """Logits, which `Target.calibrate` then treats as it does any one model's."""
    return np.tensordot(weights, np.stack(logits), 1)
