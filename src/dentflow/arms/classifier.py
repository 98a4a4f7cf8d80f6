"""What the arms share that fit a classifier to a table."""

from abc import abstractmethod
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from dentflow.arms.arm import Arm, Fit
from dentflow.arms.features import Features
from dentflow.arms.saved import CLASSIFIER_FILE, SavedModel
from dentflow.classifiers.classifier import Classifier
from dentflow.classifiers.learners import Grid
from dentflow.common.files import content_hash


@dataclass(frozen=True)
class ClassifierFit(Fit):
    classifier: Classifier
    tuned: dict[str, Any]  # the point of the grid

    @property
    def needed_columns(self) -> dict[str, list[str] | None]:
        preparation = self.classifier.preparation
        return {column: preparation.levels.get(column) for column in preparation.columns}


@dataclass(frozen=True, kw_only=True)
class ClassifierArm(Arm[ClassifierFit]):
    learner: str = ""
    grid: Grid = field(default_factory=dict)
    seed: int = 0

    @abstractmethod
    def inputs(self, fit: ClassifierFit, features: Features, cases: pd.Index) -> pd.DataFrame: ...

    @classmethod
    def of_saved(cls, saved: SavedModel) -> Self:
        return cls()

    def logits(self, fit: ClassifierFit, features: Features, cases: pd.Index) -> np.ndarray:
        return fit.classifier.logits(self.inputs(fit, features, cases))

    def explain(self, fit: ClassifierFit, features: Features, cases: pd.Index) -> pd.DataFrame:
        if cases.empty or not fit.needed_columns:
            return super().explain(fit, features, cases)
        table = self.inputs(fit, features, cases)
        explained = fit.target.shap_classes(fit.classifier.logits(table))
        return fit.classifier.explain(table, fit.target.outputs, explained)

    def coordinates(self, fit: ClassifierFit, features: Features, cases: pd.Index) -> np.ndarray:
        if features.networks:
            return super().coordinates(fit, features, cases)
        return fit.classifier.preparation(self.inputs(fit, features, cases))

    def tuning(self, fit: ClassifierFit) -> list[dict[str, Any]]:
        row = {
            "arm": self.name,
            "variant": self.variant,
            "inputs": len(fit.classifier.preparation.names),
            "chosen": ", ".join(f"{name} {value}" for name, value in fit.tuned.items()),
        }
        return [row | asdict(fit.calibration)]

    def save(self, fit: ClassifierFit, folder: Path, saved: SavedModel) -> None:
        fit.classifier.save(folder / CLASSIFIER_FILE)
        checksums = saved.checksums | {CLASSIFIER_FILE: content_hash(folder / CLASSIFIER_FILE)}
        super().save(fit, folder, replace(saved, checksums=checksums))

    @classmethod
    def load(cls, folder: Path, saved: SavedModel) -> tuple[Self, ClassifierFit]:
        fit, classifier = Fit.of_saved(saved), Classifier.load(folder / CLASSIFIER_FILE)
        return cls.of_saved(saved), ClassifierFit(fit.target, fit.calibration, classifier, {})
