"""What one fold's jobs may see."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from dentflow.common.files import read_json


@dataclass(frozen=True)
class Fold:
    """Each part is indexed by sample. The test part has no labels."""

    classes: list[str]
    train: pd.DataFrame
    validation: pd.DataFrame
    test: pd.DataFrame

    @classmethod
    def load(cls, fit: Path, test: Path | None = None) -> "Fold":
        parts = read_json(fit) | {"test": read_json(test) if test else {"sample_id": [], "key": []}}
        frames = (
            pd.DataFrame(parts[role]).astype({"sample_id": str}).set_index("sample_id")
            for role in ("train", "validation", "test")
        )
        return cls(parts["classes"], *frames)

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
