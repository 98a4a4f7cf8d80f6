"""Numbers as Gaussian scores of their ranks, so that neither skew nor outliers matter."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import ndtri

from dentflow.classifiers.preparation import Preparation

_MOST_QUANTILES = 200


@dataclass(frozen=True)
class RankedPreparation(Preparation):
    quantiles: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))

    @classmethod
    def fit(cls, table: pd.DataFrame) -> "RankedPreparation":
        from sklearn.preprocessing import QuantileTransformer

        scaled = Preparation.fit(table)
        if not scaled.numeric:
            return cls(**vars(scaled))
        ranks = QuantileTransformer(n_quantiles=min(len(table), _MOST_QUANTILES), subsample=None)
        ranks.fit(scaled(table)[:, : len(scaled.numeric)])
        return cls(**vars(scaled), quantiles=ranks.quantiles_.T)

    def __call__(self, table: pd.DataFrame) -> np.ndarray:
        prepared, count = super().__call__(table), self.quantiles.shape[1]
        shares = (np.arange(count) + 0.5) / count
        for column, quantiles in zip(prepared.T, self.quantiles, strict=False):
            steps, tied = np.unique(quantiles, return_inverse=True)
            mean_shares = np.bincount(tied, shares) / np.bincount(tied)
            column[:] = ndtri(np.interp(column, steps, mean_shares))
        return prepared
