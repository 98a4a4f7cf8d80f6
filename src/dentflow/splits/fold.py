"""What one fold's jobs may see."""

from dataclasses import dataclass, replace
from typing import Any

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
    def prior_shift(self) -> np.ndarray:
        """With classes, the log of each one's share in training."""
        return self.target.prior_shift(labels_of(self.train))

    def calibrate(
        self, logits: np.ndarray, cases: pd.DataFrame, target_sensitivity: float | None
    ) -> Any:
        """For the logits of a class-weighted model, which was not fitted to these cases."""
        return self.target.calibrate(
            logits, labels_of(cases), self.prior_shift, target_sensitivity, cases["group"].nunique()
        )

    def without_validation(self) -> "Fold":
        """For a model that judges itself by leaving training patients out in turn."""
        train = pd.concat([part for part in (self.train, self.validation) if len(part)])
        return replace(self, train=train, validation=self.validation[:0])

    def inner_folds(self, seed: int) -> np.ndarray:
        """A number for each training case. A patient's cases share one."""
        strata = self.train.assign(label=self.target.strata(labels_of(self.train)))
        return stratified_folds(strata, INNER_FOLDS, f"{seed}/inner").to_numpy(int)


def labels_of(cases: pd.DataFrame) -> np.ndarray:
    """As the target encodes them. A case with several findings has a row."""
    return np.array(cases["label"].tolist())
