"""What every kind of target knows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from dentflow.common.errors import InputError
from dentflow.common.tables import plain
from dentflow.targets.calibration import Calibration

Estimate = Callable[..., float]  # a metric's value, overall or for a class


@dataclass(frozen=True)
class Target(ABC):
    """How labels are read, calibrated, scored, explained and drawn."""

    classes: list[str]

    kind: ClassVar[str]
    primary_metric: ClassVar[str]
    undefined_metrics: ClassVar[tuple[str, ...]] = ()
    unreported_metrics: ClassVar[tuple[str, ...]] = ()  # in the tables, but not on the page
    key_metrics: ClassVar[tuple[str, ...]]  # the few that are shown by fold and by subgroup

    @classmethod
    @abstractmethod
    def read(cls, labels: pd.Series, positive: str | None) -> Self: ...

    @abstractmethod
    def labels(self, cohort_labels: pd.Series) -> pd.Series:
        """A cohort's labels as this target sees them. Folds are stratified by these."""

    @abstractmethod
    def calibrate(
        self,
        logits: np.ndarray,
        labels: np.ndarray,
        prior_shift: np.ndarray,
        target_sensitivity: float | None = None,
    ) -> Calibration:
        """Fit on patients whom the model was not fitted to."""

    def final_threshold(
        self, probabilities: np.ndarray, labels: np.ndarray, target_sensitivity: float | None = None
    ) -> float | None:
        """The saved model's threshold, from out-of-fold probabilities; None if it needs none."""
        return None

    @abstractmethod
    def explained(self, logits: np.ndarray) -> np.ndarray:
        """The class that each case's explanation is about. It is never the case's label."""

    def explained_class(self, call: str) -> str:
        (index,) = self.explained(np.array([[name == call for name in self.classes]], float))
        return self.classes[index]

    @property
    @abstractmethod
    def explained_in_words(self) -> str: ...

    def shap_classes(self, logits: np.ndarray) -> np.ndarray:
        """What SHAP values push toward. Of two classes, a classifier scores only the second."""
        return np.ones(len(logits), int) if len(self.classes) == 2 else self.explained(logits)

    @property
    def shap_class_in_words(self) -> str:
        is_pair = len(self.classes) == 2
        return f"the class “{self.classes[1]}”" if is_pair else self.explained_in_words

    @property
    @abstractmethod
    def drawn_classes(self) -> list[str]:
        """The classes that get a curve of their own."""

    @abstractmethod
    def result_in_words(self, estimate: Estimate) -> str:
        """What a model did, to follow its name in a sentence."""

    @abstractmethod
    def calls_in_words(self, calibration: Calibration) -> str:
        """How probabilities become a call."""

    def method_topics(self, target_sensitivity: float | None) -> dict[str, str]:
        return {}

    def remarks(self, estimate: Estimate) -> list[str]:
        return []

    def labelled(self, samples: pd.DataFrame) -> pd.DataFrame:
        return samples.assign(label=self.labels(samples["label"]))

    def indices(self, names: pd.Series) -> np.ndarray:
        return pd.Index(self.classes).get_indexer(names)

    @property
    def probability_columns(self) -> list[str]:
        return [f"p_{name}" for name in self.classes]


def classes_in(labels: pd.Series) -> list[str]:
    classes = sorted(set(labels), key=plain)
    if len(classes) < 2:
        raise InputError(f"a study needs two classes or more, but the only one is {classes[0]!r}")
    return classes
