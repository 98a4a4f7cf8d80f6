"""Confusion matrices. Leading axes are bootstrap replicates; rows are true classes."""

import numpy as np


def confusion(
    labels: np.ndarray, predicted: np.ndarray, classes: int, weights: np.ndarray | None = None
) -> np.ndarray:
    weights = np.ones(len(labels)) if weights is None else weights
    cells = np.eye(classes * classes)[labels * classes + predicted]
    return (weights @ cells).reshape(*weights.shape[:-1], classes, classes)


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """The quotient, or NaN where it is undefined."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def defined_mean(values: np.ndarray) -> np.ndarray:
    """The mean over the last axis, leaving out undefined entries."""
    return ratio(np.nansum(values, axis=-1), np.sum(~np.isnan(values), axis=-1))


def hits(matrix: np.ndarray) -> np.ndarray:
    return np.diagonal(matrix, axis1=-2, axis2=-1)


def f1_per_class(matrix: np.ndarray) -> np.ndarray:
    return ratio(2 * hits(matrix), matrix.sum(axis=-1) + matrix.sum(axis=-2))


def macro_f1(matrix: np.ndarray) -> np.ndarray:
    return defined_mean(f1_per_class(matrix))
