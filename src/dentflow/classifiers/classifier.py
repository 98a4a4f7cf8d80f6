"""A fitted model with its preparation, and choosing among candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from dentflow.classifiers.models import MODEL_TYPES, Model
from dentflow.classifiers.preparation import Preparation
from dentflow.common.arrays import load_parts, save_parts
from dentflow.evaluation.areas import auc


@dataclass(frozen=True)
class Classifier:
    preparation: Preparation
    model: Model

    def logits(self, table: pd.DataFrame) -> np.ndarray:
        prepared = self.preparation(table)
        if len(table):
            return self.model.logits(prepared)
        # The final fit has no test cases, and for none XGBoost forgets its number of classes.
        return self.model.logits(np.zeros((1, prepared.shape[1])))[:0]

    def explain(self, table: pd.DataFrame, classes: list[str], targets: np.ndarray) -> pd.DataFrame:
        """SHAP values toward each case's target class, one row for each case and feature."""
        prepared, names = self.preparation(table), self.preparation.names
        values, base = self.model.explain(prepared)
        columns = {
            "sample_id": table.index.repeat(len(names)),
            "class": np.array(classes)[targets].repeat(len(names)),
            "feature": names * len(table),
            "value": self.preparation.in_own_units(prepared).ravel(),
            "shap": values[np.arange(len(table)), :, targets].ravel().astype(float),
            "base": base[targets].repeat(len(names)).astype(float),
            "unit": self.model.unit,
        }
        return pd.DataFrame(columns)

    def save(self, path: Path) -> None:
        save_parts(path, preparation=self.preparation, model=self.model)

    @classmethod
    def load(cls, path: Path) -> "Classifier":
        return cls(**load_parts(path, [Preparation, *MODEL_TYPES]))


def best_candidate(logits: Sequence[np.ndarray], labels: np.ndarray) -> int:
    """The first with the highest AUC, on cases that none of them was fitted to."""
    return int(np.argmax([auc(labels, softmax(candidate, axis=1)) for candidate in logits]))
