"""Shapley values of a product, as an integral.

Where each feature contributes a factor, a if absent and b if present, feature j's value is
(b_j - a_j) times the integral, over t in 0..1, of the product of a · (1 - t) + b · t of the others.
"""

from functools import cache

import numpy as np


@cache
def shapley_points(features: int) -> tuple[np.ndarray, np.ndarray]:
    """The Gauss-Legendre points and weights that make it exact for this many features."""
    points, weights = np.polynomial.legendre.leggauss(max(1, (features + 1) // 2))
    return (points + 1) / 2, weights / 2
