"""A classifier that one fold has fitted."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from dentflow.classifiers.classifier import Classifier
from dentflow.evaluation.predictions import prediction_rows
from dentflow.targets.calibration import Calibration


@dataclass(frozen=True)
class Fitted:
    """One arm and variant of a fold, with the table of its test cases."""

    arm: str
    variant: str
    classifier: Classifier
    calibration: Calibration
    tuned: dict[str, Any]
    test: pd.DataFrame

    def predictions(self, classes: list[str]) -> pd.DataFrame:
        logits = self.classifier.logits(self.test)
        rows = prediction_rows(list(self.test.index), logits, self.calibration, classes)
        return rows.assign(arm=self.arm, variant=self.variant)

    def explanations(self, classes: list[str]) -> pd.DataFrame:
        targets = self.calibration.explained(self.classifier.logits(self.test))
        return self.classifier.explain(self.test, classes, targets)

    def record(self) -> dict[str, Any]:
        return {
            "arm": self.arm,
            "variant": self.variant,
            "inputs": len(self.classifier.preparation.names),
            "chosen": ", ".join(f"{name} {value}" for name, value in self.tuned.items()),
            **asdict(self.calibration),
        }
