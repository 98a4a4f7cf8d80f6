"""One regression on an image's features and clinical columns, which may also scale their effect.

Separate models can only be added up. But a length is a size in pixels times the size of a pixel,
and a sign may count for more in one sex or age. So the image's features are multiplied by a gain
that is linear in the columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dentflow.classifiers.cross_fitted import CrossFitted
from dentflow.classifiers.models import Linear
from dentflow.classifiers.ridge import fit_least_squares

_ROUNDS = 3
_LEAST_PROGRESS = 0.02  # of the held-out squared error; a gain can fit that much by luck
_LEAST_GAIN = 0.1
_COLUMNS_EMPHASIS = 100.0  # a few columns need far less of a penalty than thousands of features


@dataclass(frozen=True)
class Gain:
    centre: np.ndarray  # of the image's features
    slopes: np.ndarray  # by column

    def __call__(self, columns: np.ndarray) -> np.ndarray:
        return (1 + columns @ self.slopes).clip(_LEAST_GAIN)

    def inputs(self, vectors: np.ndarray, columns: np.ndarray) -> np.ndarray:
        scaled = (vectors - self.centre) * self(columns).astype(vectors.dtype)[:, None]
        return np.hstack([scaled, columns.astype(vectors.dtype)])


def fit_with_gain(
    vectors: np.ndarray,
    blocks: Sequence[int],
    columns: np.ndarray,
    values: np.ndarray,
    patients: np.ndarray,
) -> tuple[Gain, CrossFitted]:
    """The regression and the gain are fitted in turn, while the held-out error falls."""
    from sklearn.linear_model import BayesianRidge

    count, emphasis = columns.shape[1], [1.0] * len(blocks)
    if count:
        blocks, emphasis = [*blocks, count], [*emphasis, _COLUMNS_EMPHASIS]

    def fit(gain: Gain) -> tuple[float, Gain, CrossFitted]:
        inputs = gain.inputs(vectors, columns)
        fitted = fit_least_squares(inputs, values[:, None], patients, blocks, emphasis)
        return np.mean((values - fitted.held_out[:, 0]) ** 2), gain, fitted

    error, gain, fitted = fit(Gain(vectors.mean(axis=0), np.zeros(count)))
    for _ in range(_ROUNDS if count else 0):
        assert isinstance(fitted.model, Linear)
        of_columns = columns @ fitted.model.weights[-count:, 0]
        of_image = fitted.held_out[:, 0] - of_columns - fitted.model.bias[0]
        products = (of_image / gain(columns))[:, None] * columns
        scale = max(error**0.5, np.finfo(float).tiny)
        step = BayesianRidge().fit(products / scale, (values - fitted.held_out[:, 0]) / scale)
        tried = fit(Gain(gain.centre, gain.slopes + step.coef_))
        if tried[0] > (1 - _LEAST_PROGRESS) * error:
            break
        error, gain, fitted = tried
    return gain, fitted
