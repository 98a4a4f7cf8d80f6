"""From a table to a model's input: imputing, scaling, reducing and oversampling.

scikit-learn fits each step. Its fitted arrays are kept, so that a model loads without pickle.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

_SMOTE_NEIGHBOURS = 5


@dataclass(frozen=True)
class Preparation:
    """Fitted on training cases. A blank becomes their median, or their commonest category."""

    numeric: list[str]
    levels: dict[str, list[str]]  # each categorical column's values, the commonest first
    fill: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    components: np.ndarray | None = None

    @classmethod
    def fit(cls, table: pd.DataFrame) -> "Preparation":
        """Columns that do not vary are left out."""
        from sklearn.impute import SimpleImputer
        from sklearn.preprocessing import StandardScaler

        is_numeric = table.dtypes.map(is_numeric_dtype).to_numpy(bool)
        values = table.loc[:, is_numeric].to_numpy(float)
        varies = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
        fill = centre = spread = np.zeros(0)
        if varies.any():
            imputer = SimpleImputer(strategy="median")
            scaler = StandardScaler().fit(imputer.fit_transform(values[:, varies]))
            fill, centre, spread = imputer.statistics_, scaler.mean_, scaler.scale_
        levels = {
            str(name): column.sort_values().value_counts().index.tolist()
            for name, column in table.loc[:, ~is_numeric].items()
            if column.nunique() > 1
        }
        numeric = table.columns[is_numeric][varies].tolist()
        return cls(numeric, levels, fill, centre, spread)

    @property
    def columns(self) -> list[str]:
        return [*self.numeric, *self.levels]

    @property
    def names(self) -> list[str]:
        """The names of the model's inputs."""
        if self.components is not None:
            return [f"component {number + 1}" for number in range(len(self.components))]
        return self.numeric + [
            f"{c} = {v}" for c, levels in self.levels.items() for v in levels[1:]
        ]

    def __call__(self, table: pd.DataFrame) -> np.ndarray:
        return self._expanded(self._coded(table))

    def in_own_units(self, table: pd.DataFrame) -> np.ndarray:
        values = self._expanded(self._coded(table))
        if self.components is None:
            values[:, : len(self.numeric)] *= self.spread
            values[:, : len(self.numeric)] += self.centre
        return values

    def reduced(
        self, how: str, table: pd.DataFrame, labels: np.ndarray, best: int, variance: float
    ) -> "Preparation":
        from sklearn.decomposition import PCA

        if how == "none" or not self.numeric:
            return self
        if how == "pca":
            is_tall = len(table) > len(self.names)
            fitted = PCA(variance, svd_solver="covariance_eigh" if is_tall else "full")
            fitted.fit(self(table))
            return replace(self, components=fitted.components_)
        kept = strongest(self(table)[:, : len(self.numeric)], labels, best)
        arrays = (part[kept] for part in (self.fill, self.centre, self.spread))
        return Preparation([self.numeric[index] for index in kept], self.levels, *arrays)

    def oversampled(
        self, table: pd.DataFrame, labels: np.ndarray, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The prepared cases, followed by SMOTE's until the classes are even."""
        from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC, RandomOverSampler

        coded = self._coded(table)
        neighbours = min(_SMOTE_NEIGHBOURS, np.bincount(labels).min() - 1)
        options = {"k_neighbors": int(neighbours), "random_state": seed}
        if not self.columns or not neighbours:  # nothing to interpolate
            rows = np.arange(len(labels))[:, None]
            rows, labels = RandomOverSampler(random_state=seed).fit_resample(rows, labels)
            return self._expanded(coded[rows[:, 0]]), labels
        if self.numeric and self.levels:
            sampler = SMOTENC(list(range(len(self.numeric), len(self.columns))), **options)
        else:
            sampler = SMOTE(**options) if self.numeric else SMOTEN(**options)
        coded, labels = sampler.fit_resample(coded, labels)
        return self._expanded(coded), labels

    def _coded(self, table: pd.DataFrame) -> np.ndarray:
        values = table[self.numeric].to_numpy(float)
        scaled = (np.where(np.isnan(values), self.fill, values) - self.centre) / self.spread
        codes = [
            pd.Index(levels).get_indexer(table[c]).clip(0) for c, levels in self.levels.items()
        ]
        return np.column_stack([scaled, *codes])

    def _expanded(self, coded: np.ndarray) -> np.ndarray:
        scaled, codes = np.split(coded, [len(self.numeric)], axis=1)
        indicators = [
            code[:, None] == np.arange(1, len(levels))
            for code, levels in zip(codes.T, self.levels.values(), strict=True)
        ]
        prepared = np.column_stack([scaled, *indicators])
        return prepared if self.components is None else prepared @ self.components.T


def strongest(standardised: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """The columns with the highest ANOVA F. At unit variance, F follows the between-class sum."""
    members = labels[:, None] == np.unique(labels)
    between = ((standardised.T @ members) ** 2 / members.sum(axis=0)).sum(axis=1)
    return np.sort(np.argsort(-between, kind="stable")[:count])
