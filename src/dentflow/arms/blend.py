"""A network's logits blended with those of a classifier on its radiomics.

Against the network alone, this shows what the radiomics add, since nothing else differs.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from dentflow.arms.arm import Arm, Fit
from dentflow.arms.classifier import ClassifierFit
from dentflow.arms.features import Features
from dentflow.arms.network import NetworkArm
from dentflow.arms.saved import SavedModel
from dentflow.arms.tuned import TunedClassifier
from dentflow.splits.fold import Fold
from dentflow.targets.blend import blend, fit_blend
from dentflow.targets.target import Target


@dataclass(frozen=True)
class BlendFit(Fit):
    radiomics: ClassifierFit
    weights: list[float]  # of the network, and of the radiomics


@dataclass(frozen=True, kw_only=True)
class Blend(Arm[BlendFit]):
    kind = "blend"

    name: str = "blend"
    network: NetworkArm
    radiomics: TunedClassifier

    @property
    def variant(self) -> str:
        return replace(self.radiomics, tta=self.network.tta).variant

    def fit(self, features: Features, fold: Fold) -> BlendFit:
        radiomics = self.radiomics.fit(features, fold)
        parts = self._parts(radiomics, features, fold.validation.index)
        weights = fit_blend(parts, fold.validation["label"].to_numpy())
        calibration = self.calibrate_on_validation(blend(parts, weights), fold)
        return BlendFit(fold.target, calibration, radiomics, weights.tolist())

    def logits(self, fit: BlendFit, features: Features, cases: pd.Index) -> np.ndarray:
        return blend(self._parts(fit.radiomics, features, cases), np.array(fit.weights))

    def describe(self, target: Target) -> dict[str, str]:
        return {
            "blend": "To test what the radiomics add, the network's logits were blended with those "
            "of the radiomics classifier, by weights fitted on the validation patients, and "
            "compared with the network alone."
        }

    def save(self, fit: BlendFit, folder: Path, saved: SavedModel) -> None:
        self.radiomics.save(fit.radiomics, folder, saved)
        saved = replace(SavedModel.load(folder), tta=self.network.tta, blend=fit.weights)
        super().save(fit, folder, saved)

    @classmethod
    def load(cls, folder: Path, saved: SavedModel) -> tuple[Self, BlendFit]:
        radiomics, fit = TunedClassifier.load(folder, replace(saved, tta=False))
        arm = cls(network=NetworkArm(tta=saved.tta), radiomics=radiomics)
        return arm, BlendFit(fit.target, fit.calibration, fit, saved.blend)

    def _parts(
        self, radiomics: ClassifierFit, features: Features, cases: pd.Index
    ) -> list[np.ndarray]:
        return [
            self.network.logits(radiomics, features, cases),
            self.radiomics.logits(radiomics, features, cases),
        ]
