"""Class-weighted ridge regression, with exact leave-one-patient-out scores for every penalty."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh

from dentflow.classifiers.cross_fitted import CrossFitted, balanced_weights, contrast
from dentflow.classifiers.models import Linear

PENALTIES = np.geomspace(0.03, 30, 7)  # for features whose variances add up to 1
# The decomposition grows with the cube of the smaller side of the table.
MOST_CASES = 6000


def fit_ridge(
    features: np.ndarray, labels: np.ndarray, patients: np.ndarray, blocks: Sequence[int] = ()
) -> CrossFitted:
    """Each of the `blocks` of columns gets the same total variance."""
    used = _affordable(features, labels, patients)
    values, classes = features[used], labels.max() + 1
    weights = balanced_weights(labels[used]).astype(features.dtype)
    centre, variance = weights @ values / len(values), values.var(axis=0)
    sizes = list(blocks) or [features.shape[1]]
    scale = np.concatenate([_scale(part) for part in np.split(variance, np.cumsum(sizes)[:-1])])
    scale /= len(sizes) ** 0.5
    root = np.sqrt(weights)[:, None]
    values -= centre
    values *= scale
    values *= root
    # Near chance, a logit moves `classes` times as far as its probability.
    targets = (classes * np.eye(classes)[labels[used]] - 1) * root

    eigenvalues, basis = _decompose(values)
    basis = np.column_stack([basis, root / np.linalg.norm(root)])  # the intercept has no penalty
    kept = np.c_[eigenvalues / (eigenvalues + PENALTIES[:, None]), np.ones(len(PENALTIES))]
    projected, by_size = basis.T @ targets, _patients_by_size(patients[used])
    residuals = [targets - basis @ (shares[:, None] * projected) for shares in kept]
    errors = [_left_out(basis, *each, by_size) for each in zip(kept, residuals, strict=True)]
    best = int(np.argmin([np.square(error).sum() for error in errors]))

    dual = basis[:, :-1] @ (projected[:-1] / (eigenvalues + PENALTIES[best])[:, None])
    slopes = contrast(scale[:, None] * (values.T @ dual.astype(values.dtype)))
    model = Linear(slopes, -centre @ slopes, centre)
    held_out = np.empty((len(labels), classes))
    held_out[used] = contrast((targets - errors[best]) / root)
    held_out[~used] = model.logits(features[~used])
    return CrossFitted(model, held_out, {"ridge penalty": PENALTIES[best]})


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
