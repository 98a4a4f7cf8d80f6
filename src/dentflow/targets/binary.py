"""One named class against the rest."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from dentflow.common.errors import InputError, quoted
from dentflow.common.tables import plain
from dentflow.common.words import rounded
from dentflow.targets.calibration import (
    CALIBRATION_METRICS,
    POSITIVE,
    Calibration,
    choose_threshold,
    fit_calibration,
)
from dentflow.targets.exclusive import Unordered, classes_in
from dentflow.targets.target import Estimate


@dataclass(frozen=True)
class Binary(Unordered):
    """The positive class is the last of `classes`."""

    kind = "binary"
    primary_metric = "auc"
    has_final_threshold = True
    unreported_metrics = (
        "macro_f1",
        "macro_pr_auc",
        "balanced_accuracy",
        "log_loss",
        *CALIBRATION_METRICS,
    )
    key_metrics = ("auc", "sensitivity", "specificity", "accuracy")

    @classmethod
    def read(cls, labels: pd.Series, positive: str) -> Self:
        classes = classes_in(labels)
        chosen = next((name for name in classes if plain(name) == plain(positive)), None)
        if chosen is None:
            raise InputError(f"positive: {positive!r} is none of the classes {quoted(classes)}")
        classes.remove(chosen)
        return cls([classes[0] if len(classes) == 1 else f"not {chosen}", chosen])

    @property
    def positive(self) -> str:
        return self.classes[POSITIVE]

    def labels(self, cohort_labels: pd.Series) -> pd.Series:
        return cohort_labels.where(cohort_labels == self.positive, self.classes[0])

    def calibrate(
        self,
        logits: np.ndarray,
        labels: np.ndarray,
        prior_shift: np.ndarray,
        target_sensitivity: float | None = None,
        patients: int | None = None,
    ) -> Calibration:
        calibration = fit_calibration(logits, labels, prior_shift)
        scores = calibration.probabilities(logits)[:, POSITIVE]
        threshold = choose_threshold(scores, labels == POSITIVE, target_sensitivity)
        return replace(calibration, threshold=threshold)

    def final_threshold(
        self, probabilities: np.ndarray, labels: np.ndarray, target_sensitivity: float | None = None
    ) -> float:
        is_positive = labels == POSITIVE
        if target_sensitivity is not None:
            # A cut that k of n positives reach is reached by k in n + 1 new ones.
            target_sensitivity = min(1.0, target_sensitivity * (1 + 1 / is_positive.sum()))
        return choose_threshold(probabilities[:, POSITIVE], is_positive, target_sensitivity)

    def explained(self, logits: np.ndarray) -> np.ndarray:
        return np.full(len(logits), POSITIVE)

    @property
    def explained_in_words(self) -> str:
        return f"the class “{self.positive}”"

    @property
    def drawn_classes(self) -> list[str]:
        return [self.positive]

    def result_in_words(self, estimate: Estimate) -> str:
        return (
            f"found {estimate('sensitivity'):.0%} of “{self.positive}” and cleared "
            f"{estimate('specificity'):.0%} of the rest"
        )

    def calls_in_words(self, calibration: Calibration) -> str:
        assert calibration.threshold is not None
        threshold = rounded(100 * calibration.threshold)
        return f"A case is called “{self.positive}” from a probability of {threshold}%."

    def method_topics(self, rows: pd.DataFrame, target_sensitivity: float | None) -> dict[str, str]:
        rule = f"a sensitivity of {target_sensitivity:.0%}" if target_sensitivity else None
        return {
            "threshold": "Each fold's threshold was set on its calibration patients, by "
            + (rule or "Youden's index")
            + "."
        }
