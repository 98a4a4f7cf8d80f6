"""SHAP values of a Gaussian kernel machine against background cases, without sampling.

The kernel is a product with one factor for each feature, so its Shapley weights are one integral.
"""

import numpy as np
from numba import njit

from dentflow.classifiers.quadrature import shapley_points

Array = np.ndarray
# Exact up to twice as many features. With more, each factor is near 1 and the integrand is smooth.
_MOST_POINTS = 12
_LEAST_FACTOR = 1e-100


def kernel_shap(
    vectors: Array, weights: Array, gamma: float, background: Array, cases: Array
) -> Array:
    """Values (cases, features) that add up to a case's margin, less the background's mean."""
    columns = np.ascontiguousarray(vectors.T)

    def factors(case: Array) -> Array:
        return np.exp(-gamma * (columns - case[:, None]) ** 2).clip(_LEAST_FACTOR)

    points = shapley_points(min(len(columns), 2 * _MOST_POINTS))
    absent = np.array([factors(case) for case in background])
    return np.array([_integrate(factors(case), absent, weights, *points) for case in cases])


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _integrate(
    present: Array, absent: Array, weights: Array, points: Array, shares: Array
) -> Array:
    features, vectors = present.shape
    shap_values = np.zeros(features)
    for other in absent:
        for at, t in enumerate(points):
            product = weights * (shares[at] / len(absent))
            for j in range(features):
                for v in range(vectors):
                    product[v] *= other[j, v] * (1 - t) + present[j, v] * t
            for j in range(features):
                total = 0.0
                for v in range(vectors):
                    factor = other[j, v] * (1 - t) + present[j, v] * t
                    total += product[v] * (present[j, v] - other[j, v]) / factor
                shap_values[j] += total
    return shap_values
