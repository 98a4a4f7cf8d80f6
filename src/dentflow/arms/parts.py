"""The parts of a blend. Each is a model of one source, with held-out scores of training cases."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dentflow.arms.features import Features
from dentflow.arms.learning import learning_of
from dentflow.classifiers.cross_fitted import CrossFitted
from dentflow.classifiers.gain import Gain, fit_with_gain
from dentflow.classifiers.models import Model
from dentflow.classifiers.preparation import Preparation
from dentflow.cnn.vectors import FROZEN, NETWORK
from dentflow.splits.fold import Fold

RADIOMICS, CLINICAL = "radiomics", "clinical"
JOINT = "joint"  # the frozen features and the clinical columns in one model
NETWORK_PENALTY = 1.0  # fixed, since patients whom the network has seen would choose too low a one


@dataclass(frozen=True)
class Part:
    """With a preparation it reads columns, and otherwise the vectors of its name.

    With a gain too, it reads the frozen features and then the columns.
    """

    name: str
    model: Model
    preparation: Preparation | None = None
    gain: Gain | None = None

    def inputs(self, features: Features, cases: pd.Index) -> np.ndarray:
        if not self.preparation:
            return features.vectors[self.name].of(cases)
        # Where no column varies, new cases need none.
        columns = self.preparation(features.columns.reindex(cases))
        return (
            self.gain.inputs(features.vectors[FROZEN].of(cases), columns) if self.gain else columns
        )

    def logits(self, features: Features, cases: pd.Index) -> np.ndarray:
        return self.model.logits(self.inputs(features, cases))


def fit_part(name: str, features: Features, fold: Fold, seed: int) -> tuple[Part, CrossFitted]:
    """The held-out scores are in the order of the training cases, then the validation cases."""
    learning = learning_of(fold.target)(fold.without_validation(), seed)
    cases = learning.fold.train.index
    if name == NETWORK:  # a job of its own has trained it, without the validation patients
        fitted = learning.ridge(features.vectors[name].of(cases), (), np.array([NETWORK_PENALTY]))
        fitted.held_out[: len(fold.train)] = np.nan  # their vectors have learned their labels
        return Part(name, fitted.model), fitted
    if name in features.vectors:
        fitted = learning.ridge(features.vectors[name].of(cases), features.vectors[name].blocks)
        return Part(name, fitted.model), fitted
    table = features.some_columns(radiomic=name == RADIOMICS, clinical=name != RADIOMICS).loc[cases]
    if name == JOINT:
        preparation, frozen = Preparation.fit(table), features.vectors[FROZEN]
        gain, fitted = fit_with_gain(
            frozen.of(cases), frozen.blocks, preparation(table), learning.labels, learning.patients
        )
        return Part(name, fitted.model, preparation, gain), fitted
    preparation, fitted = learning.preparation(table), learning.without_features()
    if preparation.columns:
        fitted = learning.committee(preparation(table))
    return Part(name, fitted.model, preparation), fitted
