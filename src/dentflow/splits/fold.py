"""What one fold's jobs may see."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dentflow.targets.target import Target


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
