"""One of several classes, none of them singled out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from dentflow.targets.calibration import CALIBRATION_METRICS, Calibration, fit_calibration
from dentflow.targets.exclusive import Unordered, classes_in
from dentflow.targets.target import Estimate


@dataclass(frozen=True)
class Multiclass(Unordered):
    kind = "multiclass"
    primary_metric = "macro_f1"
    undefined_metrics = ("sensitivity", "specificity", "precision", "f1", *CALIBRATION_METRICS)
    unreported_metrics = ("log_loss",)
    key_metrics = ("macro_f1", "auc", "accuracy")

    @classmethod
    def read(cls, labels: pd.Series) -> Self:
        return cls(classes_in(labels))

    def calibrate(
        self,
        logits: np.ndarray,
        labels: np.ndarray,
        prior_shift: np.ndarray,
        target_sensitivity: float | None = None,
        patients: int | None = None,
    ) -> Calibration:
        return fit_calibration(logits, labels, prior_shift)

    @property
    def explained_in_words(self) -> str:
        return "the class that was called"

    @property
    def drawn_classes(self) -> list[str]:
        return self.classes

    def result_in_words(self, estimate: Estimate) -> str:
        return f"named the right class in {estimate('accuracy'):.0%}"

    def calls_in_words(self, calibration: Calibration) -> str:
        return "A call need not be the most probable class: a rare one may need less."

    def method_topics(self, rows: pd.DataFrame, target_sensitivity: float | None) -> dict[str, str]:
        return {
            "threshold": "The call was the class that the model scored highest before "
            "calibration. The probabilities also include a fitted bias for each class, which "
            "restores the classes' shares where training weighed them alike. "
            f"{self._unlikely_calls_in_words(rows)}"
        }

    def remarks(self, estimate: Estimate) -> list[str]:
        recalls = pd.Series({name: estimate("recall", name) for name in self.classes})
        return [f"The hardest class was “{recalls.idxmin()}”: {recalls.min():.0%} of it was found."]
