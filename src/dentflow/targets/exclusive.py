"""What the targets share that give each case exactly one class."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dentflow.cells.findings import Findings
from dentflow.cells.known_labels import as_known_classes
from dentflow.common.errors import InputError
from dentflow.common.tables import plain
from dentflow.common.words import listed
from dentflow.targets.calibration import Calibration
from dentflow.targets.target import Calibrated, Target


@dataclass(frozen=True)
class Exclusive(Target[Calibrated]):
    def encoded(self, labels: pd.Series) -> np.ndarray:
        return pd.Index(self.classes).get_indexer(labels)

    def groups(self, labels: pd.Series) -> pd.DataFrame:
        return pd.DataFrame({name: labels == name for name in self.classes})

    def named_strata(self, labels: pd.Series) -> pd.Series:
        return labels

    def predictions(self, logits: np.ndarray, calibration: Any) -> pd.DataFrame:
        rows = pd.DataFrame(calibration.probabilities(logits), columns=self.probability_columns)
        rows.insert(0, "predicted", np.array(self.classes)[calibration.decide(logits)])
        return rows

    def guess(self, labels: pd.Series) -> dict[str, Any]:
        shares = self.groups(labels).mean()
        columns = dict(zip(self.probability_columns, shares, strict=True))
        return {"predicted": shares.idxmax(), **columns}

    def _unlikely_calls_in_words(self, rows: pd.DataFrame) -> str:
        probabilities, noun = rows[self.probability_columns].to_numpy(), self.group_noun[0]
        of_call = probabilities[np.arange(len(rows)), self.encoded(rows["predicted"])]
        count = (of_call < probabilities.max(axis=1)).sum()
        if not count:
            return f"Each of the headline's calls was also the most probable {noun}."
        return (
            f"So {count:,} of the headline's {len(rows):,} calls ({count / len(rows):.0%}) were "
            f"not the {noun} with the highest probability."
        )


@dataclass(frozen=True)
class Unordered(Exclusive[Calibration]):
    """A model has a logit for each class."""

    objective = "classes"
    calibration_type = Calibration
    scoring = "classes"
    shortcut_metrics = ("auc", "macro_f1")
    group_noun = "class", "classes"
    stratified_by = "class"

    def cohort_classes(self, cohort_labels: pd.Series) -> list[str]:
        return sorted(set(cohort_labels))

    def recognised(
        self, labels: pd.Series, cohort_classes: Sequence[str], findings: Findings
    ) -> pd.Series:
        return as_known_classes(labels, self.classes, cohort_classes, findings)

    def prior_shift(self, encoded: np.ndarray) -> np.ndarray:
        return np.log(np.bincount(encoded) / len(encoded))

    def shap_classes(self, logits: np.ndarray) -> np.ndarray:
        """Of two classes, a classifier scores only the second."""
        return np.ones(len(logits), int) if len(self.classes) == 2 else self.explained(logits)

    @property
    def shap_class_in_words(self) -> str:
        is_pair = len(self.classes) == 2
        return f"the class “{self.classes[1]}”" if is_pair else self.explained_in_words

    def support(self, evidence: np.ndarray) -> np.ndarray:
        """Where the image speaks for each class more than for the others."""
        return evidence - evidence.mean(axis=1, keepdims=True)

    @property
    @abstractmethod
    def drawn_classes(self) -> list[str]:
        """The classes that get a curve of their own."""

    @property
    def in_words(self) -> str:
        return f"in the classes {listed(self.classes)}"

    @property
    def calibration_in_words(self) -> tuple[str, str]:
        return "Probabilities", "a scale and class biases"


def classes_in(labels: pd.Series) -> list[str]:
    classes = sorted(set(labels), key=plain)
    if len(classes) < 2:
        raise InputError(f"a study needs two classes or more, but the only one is {classes[0]!r}")
    return classes
