"""What one fold's jobs may see."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dentflow.splits.balance import stratified_folds
from dentflow.targets.target import Target

INNER_FOLDS = 5


@dataclass(frozen=True)
class Fold:
    """Each part is indexed by sample. The test part has no labels."""

    target: Target
    train: pd.DataFrame
    validation: pd.DataFrame
    test: pd.DataFrame

    @property
    def everyone(self) -> pd.Series:
        """Each sample's content key: training first, then validation, then test."""
        return pd.concat([part["key"] for part in (self.train, self.validation, self.test)])

    @property
    def seen(self) -> list[str]:
        return sorted({*self.train["key"], *self.validation["key"]})

    @property
    def log_prevalence(self) -> np.ndarray:
        return np.log(np.bincount(self.train["label"]) / len(self.train))

    def without_validation(self) -> "Fold":
        """For a model that judges itself by leaving training patients out in turn."""
        train = pd.concat([part for part in (self.train, self.validation) if len(part)])
        return replace(self, train=train, validation=self.validation[:0])

    def inner_folds(self, seed: int) -> np.ndarray:
        """A number for each training case. A patient's cases share one."""
        return stratified_folds(self.train, INNER_FOLDS, f"{seed}/inner").to_numpy(int)
