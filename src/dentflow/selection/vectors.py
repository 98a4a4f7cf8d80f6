"""The loops that both stages share. Matrices hold one feature in each row."""

import numpy as np
from numba import njit

# Sums may be reordered, so that they vectorise; infinities keep their meaning.
# Scalars take their arrays' precision, or each single number would be widened to a double.
kernel = njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")


@kernel
def dot(first: np.ndarray, second: np.ndarray) -> float:
    total = first.dtype.type(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@kernel
def add_scaled(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    rounded = target.dtype.type(factor)
    for i in range(len(target)):
        target[i] += rounded * source[i]


@kernel
def standardised(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row at weighted mean 0 and variance 1. A constant row becomes zeros."""
    result, share = np.zeros(features.shape), weights / weights.sum()
    for j in range(len(features)):
        row, mean, variance = features[j], dot(features[j], share), 0.0
        for i in range(len(row)):
            variance += share[i] * (row[i] - mean) ** 2
        if variance > 1e-26 * mean * mean:
            scale = 1 / np.sqrt(variance)
            for i in range(len(row)):
                result[j, i] = (row[i] - mean) * scale
    return result
