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
    equal = np.full(len(logits), 1 / len(logits))
    weights = fit_weights(logits, labels, equal, _PRIOR_SPREAD)
    return weights / weights.sum() if weights.any() else equal


def fit_weights(
    logits: Sequence[np.ndarray], labels: np.ndarray, prior: np.ndarray, spread: float
) -> np.ndarray:
    """The likeliest weights that are not negative, under a normal prior."""
    from scipy.optimize import minimize  # slow to import, and `predict` fits nothing

    stacked = np.stack(logits).astype(np.float64)
    models, _, classes = stacked.shape
    truth = np.eye(classes)[labels]

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights, biases = np.split(parameters, [models])
        log_p = log_softmax(np.tensordot(weights, stacked, 1) + biases, axis=1)
        residual, away = np.exp(log_p) - truth, (weights - prior) / spread
        loss = away @ away / 2 - (log_p * truth).sum()
        by_weight = np.tensordot(stacked, residual) + away / spread
        return loss, np.r_[by_weight, residual.sum(axis=0)]

    bounds = [(0, None)] * models + [(None, None)] * classes
    start = np.r_[prior, np.zeros(classes)]
    return minimize(loss_and_gradient, start, jac=True, bounds=bounds).x[:models]


def fit_linear_weights(estimates: np.ndarray, values: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Likewise for estimates (models, cases) of numbers, all taken from the numbers' mean."""
    from scipy.optimize import nnls

    def weights_for(noise: float) -> np.ndarray:
        pull = noise / _PRIOR_SPREAD * np.eye(len(prior))
        return nnls(np.vstack([estimates.T, pull]), np.r_[values, pull @ prior])[0]

    # How much the cases say against the prior depends on the error that the best blend leaves.
    weights = prior
    for _ in range(2):
        weights = weights_for(np.sqrt(np.mean((values - weights @ estimates) ** 2)))
    return weights


def blend(logits: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """Logits, which `Target.calibrate` then treats as it does any one model's."""
    return np.tensordot(weights, np.stack(logits), 1)
