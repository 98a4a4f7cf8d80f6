"""What a saved model made of some cases, before calibration."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from dentflow.classifiers.classifier import Classifier


@dataclass(frozen=True)
class Scored:
    rows: pd.DataFrame  # the cases, with `key` and `seen_in_training`
    logits: np.ndarray
    described_by: np.ndarray  # the values that novelty is judged on
    classifier: Classifier | None = None
    table: pd.DataFrame | None = None  # the classifier's input, indexed by sample
    pictures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
