"""Ridge regression, with exact leave-one-patient-out scores for every penalty."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh

from dentflow.classifiers.cross_fitted import CrossFitted, balanced_weights, contrast
from dentflow.classifiers.models import Linear

PENALTIES = np.geomspace(0.03, 30, 7)  # for features whose variances add up to 1
# The decomposition grows with the cube of the smaller side of the table.
MOST_CASES = 6000


def fit_ridge(
    features: np.ndarray,
    labels: np.ndarray,
    patients: np.ndarray,
    blocks: Sequence[int] = (),
    penalties: np.ndarray = PENALTIES,
) -> CrossFitted:
    """Class-weighted. Each of the `blocks` of columns gets the same total variance."""
    used, classes = _affordable(features, labels, patients), labels.max() + 1
    # Near chance, a logit moves `classes` times as far as its probability.
    targets = classes * np.eye(classes)[labels[used]] - 1
    weights = balanced_weights(labels[used])
    path = _Path(features[used], targets, weights, patients[used], blocks, penalties)
    best = int(np.argmin([np.square(error).sum() for error in path.errors]))
    slopes, left_out = map(contrast, path.at(best))
    model = Linear(slopes, -path.centre @ slopes, path.centre)
    return _cross_fitted(model, left_out, features, used, penalties[best])


def fit_least_squares(
    features: np.ndarray,
    responses: np.ndarray,
    patients: np.ndarray,
    blocks: Sequence[int] = (),
    emphasis: Sequence[float] = (),
    penalties: np.ndarray = PENALTIES,
) -> CrossFitted:
    """Each column of `responses` gets its own penalty. `emphasis` scales each block's variance."""
    used = _affordable(features, np.zeros(len(features), int), patients)
    mean, weights = responses[used].mean(axis=0), np.ones(used.sum())
    targets = responses[used] - mean
    path = _Path(features[used], targets, weights, patients[used], blocks, penalties, emphasis)
    best = np.square(path.errors).sum(axis=1).argmin(axis=0)
    slopes, left_out = np.empty((features.shape[1], len(mean))), np.empty((used.sum(), len(mean)))
    for index in np.unique(best):
        own = best == index
        slopes[:, own], left_out[:, own] = (each[:, own] for each in path.at(index))
    model = Linear(slopes, mean - path.centre @ slopes, path.centre)
    return _cross_fitted(model, left_out + mean, features, used, np.median(penalties[best]))


class _Path:
    """The fits at all penalties, from one decomposition. It overwrites `values`."""

    def __init__(
        self,
        values: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        patients: np.ndarray,
        blocks: Sequence[int],
        penalties: np.ndarray,
        emphasis: Sequence[float] = (),
    ) -> None:
        weights, sizes = weights.astype(values.dtype), list(blocks) or [values.shape[1]]
        self.centre, variance = weights @ values / len(values), values.var(axis=0)
        self.scale = np.concatenate(list(map(_scale, np.split(variance, np.cumsum(sizes)[:-1]))))
        self.scale /= len(sizes) ** 0.5
        if emphasis:
            self.scale *= np.sqrt(emphasis).repeat(sizes)
        self.root = root = np.sqrt(weights)[:, None]
        values -= self.centre
        values *= self.scale
        values *= root
        self.values, self.targets, self.penalties = values, targets * root, penalties

        self.eigenvalues, basis = _decompose(values)
        # The intercept has no penalty.
        self.basis = basis = np.column_stack([basis, root / np.linalg.norm(root)])
        shrunk = self.eigenvalues / (self.eigenvalues + penalties[:, None])
        self.projected, by_size = basis.T @ self.targets, _patients_by_size(patients)
        self.errors = [
            _left_out(basis, kept, self.targets - basis @ (kept[:, None] * self.projected), by_size)
            for kept in np.c_[shrunk, np.ones(len(penalties))]
        ]

    def at(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """For one penalty: the slopes, and each case's estimates without its patient."""
        shrunk = self.projected[:-1] / (self.eigenvalues + self.penalties[index])[:, None]
        dual = (self.basis[:, :-1] @ shrunk).astype(self.values.dtype)
        left_out = (self.targets - self.errors[index]) / self.root
        return self.scale[:, None] * (self.values.T @ dual), left_out


def _cross_fitted(
    model: Linear, left_out: np.ndarray, features: np.ndarray, used: np.ndarray, penalty: float
) -> CrossFitted:
    held_out = np.empty((len(features), left_out.shape[1]))
    held_out[used], held_out[~used] = left_out, model.logits(features[~used])
    return CrossFitted(model, held_out, {"ridge penalty": penalty})


def _scale(variance: np.ndarray) -> np.ndarray:
    """The floor keeps a feature that is all but constant in training from deciding a new case."""
    floored = variance + 0.01 * np.median(variance)
    return np.divide(1, np.sqrt(len(variance) * floored), np.zeros_like(floored), where=floored > 0)


def _affordable(features: np.ndarray, labels: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """All cases, or else those of a draw of patients that takes the classes in turn."""
    if min(features.shape) <= MOST_CASES:
        return np.ones(len(labels), bool)
    order, turns = np.random.default_rng(0).permutation(len(labels)), np.empty(len(labels))
    for label in np.unique(labels):
        turns[order[labels[order] == label]] = np.arange((labels == label).sum())
    first_turn = np.full(patients.max() + 1, np.inf)
    np.minimum.at(first_turn, patients, turns)
    drawn = np.lexsort((patients, first_turn[patients]))[:MOST_CASES]
    return np.isin(patients, patients[drawn])


def _decompose(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The kernel's eigenvalues above rounding, and their vectors."""
    is_wide = len(values) <= values.shape[1]
    product = values @ values.T if is_wide else values.T @ values
    eigenvalues, vectors = eigh(product.astype(float), overwrite_a=True, driver="evd")
    real = eigenvalues > 100 * np.finfo(values.dtype).eps * max(eigenvalues[-1], 1)
    eigenvalues, vectors = eigenvalues[real], vectors[:, real]
    return eigenvalues, vectors if is_wide else values @ vectors / np.sqrt(eigenvalues)


def _patients_by_size(patients: np.ndarray) -> list[np.ndarray]:
    """The rows (patients, cases) of those with equally many cases, to be solved together."""
    order = np.argsort(patients, kind="stable")
    sizes = np.bincount(patients)[patients[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]


def _left_out(
    basis: np.ndarray, kept: np.ndarray, residuals: np.ndarray, by_size: list[np.ndarray]
) -> np.ndarray:
    """Each case's residual in the fit without its patient."""
    errors = np.empty_like(residuals)
    for rows in by_size:
        leverage = (basis[rows] * kept) @ basis[rows].swapaxes(1, 2)
        errors[rows] = np.linalg.solve(np.eye(rows.shape[1]) - leverage, residuals[rows])
    return errors
