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
        values, base = self.model.explain(self.preparation(table))
        toward = values[np.arange(len(table)), :, targets]
        pushes = pd.DataFrame(toward, table.index, self.preparation.names)
        own_values = self.preparation.in_own_units(table)
        named = np.array(classes)[targets]
        return shap_rows(pushes, own_values, named, base[targets], self.model.unit)

    def save(self, path: Path) -> None:
        save_parts(path, preparation=self.preparation, model=self.model)

    @classmethod
    def load(cls, path: Path) -> "Classifier":
        return cls(**load_parts(path, [Preparation, *MODEL_TYPES]))


def shap_rows(
    pushes: pd.DataFrame, values: np.ndarray, classes: np.ndarray, base: np.ndarray, unit: str
) -> pd.DataFrame:
    """`pushes` and `values` are by case and feature; `classes` and `base` by case."""
    count = pushes.shape[1]
    columns = {
        "sample_id": pushes.index.repeat(count),
        "class": classes.repeat(count),
        "feature": list(pushes.columns) * len(pushes),
        "value": values.ravel(),
        "shap": pushes.to_numpy(float).ravel(),
        "base": base.repeat(count).astype(float),
        "unit": unit,
    }
    return pd.DataFrame(columns)


def best_candidate(logits: Sequence[np.ndarray], labels: np.ndarray) -> int:
    """The first with the highest AUC, on cases that none of them was fitted to."""
    return int(np.argmax([auc(labels, softmax(candidate, axis=1)) for candidate in logits]))
