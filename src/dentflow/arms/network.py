"""A trained network's own head."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from dentflow.arms.arm import Arm, Fit
from dentflow.arms.features import Features
from dentflow.arms.saved import SavedModel
from dentflow.splits.fold import Fold
from dentflow.targets.target import Target


@dataclass(frozen=True, kw_only=True)
class NetworkArm(Arm[Fit]):
    """The network is trained by a job of its own, since several arms share it."""

    kind = "network"

    name: str = "cnn"
    tta: bool = False

    @property
    def variant(self) -> str:
        return "tta" if self.tta else "plain"

    def fit(self, features: Features, fold: Fold) -> Fit:
        logits = self._logits(features, fold.validation.index)
        return Fit(fold.target, self.calibrate_on_validation(logits, fold))

    def logits(self, fit: Fit, features: Features, cases: pd.Index) -> np.ndarray:
        return self._logits(features, cases)

    def describe(self, target: Target) -> dict[str, str]:
        what, how = target.calibration_in_words
        return {
            "calibration": f"{what} were calibrated on the validation patients, with {how}.",
            "explanation": "Grad-CAM maps of the last block showed where the network looked.",
        }

    @classmethod
    def load(cls, folder: Path, saved: SavedModel) -> tuple[Self, Fit]:
        return cls(tta=saved.tta), Fit.of_saved(saved)

    def _logits(self, features: Features, cases: pd.Index) -> np.ndarray:
        (network,) = features.networks.values()
        logits = network.described.averaged_logits if self.tta else network.described.logits
        return logits[network.rows_of(cases)]
