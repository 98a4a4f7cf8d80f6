"""What every arm knows. A fold's scoring, `predict` and a validation all use `Arm.predict`."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
import pandas as pd

from dentflow.arms.features import Features
from dentflow.arms.saved import SavedModel
from dentflow.evaluation.predictions import prediction_rows
from dentflow.splits.fold import Fold
from dentflow.targets.kinds import TARGETS
from dentflow.targets.target import Target

SHAP_COLUMNS = ["sample_id", "class", "feature", "value", "shap", "base", "unit"]


@dataclass(frozen=True)
class Fit:
    """What an arm learned from one fold."""

    target: Target
    calibration: Any  # of the target's own type

    @staticmethod
    def of_saved(saved: SavedModel) -> "Fit":
        target = TARGETS[saved.target](saved.classes, **saved.target_settings)
        return Fit(target, target.calibration_type(**saved.calibration))

    @property
    def needed_columns(self) -> dict[str, list[str] | None]:
        """The columns that it reads, with the levels of those that are categorical."""
        return {}


Learned = TypeVar("Learned", bound=Fit)


@dataclass(frozen=True, kw_only=True)
class Arm(ABC, Generic[Learned]):
    """Its fields are settings. `name` and `variant` are what the result tables call it."""

    kind: ClassVar[str]

    name: str = "saved"
    target_sensitivity: float | None = None

    @property
    @abstractmethod
    def variant(self) -> str: ...

    @abstractmethod
    def fit(self, features: Features, fold: Fold) -> Learned: ...

    @abstractmethod
    def logits(self, fit: Learned, features: Features, cases: pd.Index) -> np.ndarray: ...

    @abstractmethod
    def describe(self, target: Target) -> dict[str, str]:
        """What every fit of it does, by topic. A study adds what depended on the data."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, saved: SavedModel) -> tuple[Self, Learned]: ...

    def predict(self, fit: Learned, features: Features, cases: pd.Index) -> pd.DataFrame:
        logits = self.logits(fit, features, cases)
        return prediction_rows(list(cases), logits, fit.calibration, fit.target)

    def explain(self, fit: Learned, features: Features, cases: pd.Index) -> pd.DataFrame:
        """SHAP values, one row for each case and feature."""
        return pd.DataFrame(columns=SHAP_COLUMNS)

    def coordinates(self, fit: Learned, features: Features, cases: pd.Index) -> np.ndarray:
        """Where each case lies, to judge how unlike the training data it is."""
        network = next(iter(features.networks.values()))
        return network.described.embeddings[network.rows_of(cases)]

    def tuning(self, fit: Learned) -> list[dict[str, Any]]:
        """Its rows of the `tuning` table."""
        return []

    def save(self, fit: Learned, folder: Path, saved: SavedModel) -> None:
        target, calibration = fit.target, asdict(fit.calibration)
        replace(
            saved,
            arm=self.kind,
            target=target.kind,
            target_settings=target.settings,
            classes=target.classes,
            calibration=calibration,
        ).save(folder)

    def calibrate_on_validation(self, logits: np.ndarray, fold: Fold) -> Any:
        """For a model that was fitted with class weights."""
        return fold.calibrate(logits, fold.validation, self.target_sensitivity)
