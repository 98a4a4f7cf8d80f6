"""The parts of a blend. Each is a model of one source, with held-out scores of training cases."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dentflow.arms.features import Features
from dentflow.classifiers.committee import fit_committee
from dentflow.classifiers.cross_fitted import CrossFitted, no_skill
from dentflow.classifiers.models import Model
from dentflow.classifiers.preparation import Preparation
from dentflow.classifiers.ranks import RankedPreparation
from dentflow.classifiers.ridge import fit_ridge
from dentflow.cnn.vectors import NETWORK
from dentflow.splits.fold import Fold

RADIOMICS, CLINICAL = "radiomics", "clinical"


@dataclass(frozen=True)
class Part:
    """With a preparation it reads columns, and otherwise the vectors of its name."""

    name: str
    model: Model
    preparation: Preparation | None = None

    def inputs(self, features: Features, cases: pd.Index) -> np.ndarray:
        if self.preparation:
            return self.preparation(features.columns.loc[cases])
        return features.vectors[self.name].of(cases)

    def logits(self, features: Features, cases: pd.Index) -> np.ndarray:
        return self.model.logits(self.inputs(features, cases))


def fit_part(name: str, features: Features, fold: Fold, seed: int) -> tuple[Part, CrossFitted]:
    """The held-out scores are in the order of the training cases, then the validation cases."""
    whole = fold.without_validation()
    cases, labels = whole.train.index, whole.train["label"].to_numpy()
    patients = pd.factorize(whole.train["group"])[0]
    if name == NETWORK:  # a job of its own has trained it, without the validation patients
        assert features.network_head
        part = Part(name, features.network_head)
        held_out = np.full((len(cases), len(fold.target.classes)), np.nan)
        held_out[len(fold.train) :] = part.logits(features, fold.validation.index)
        return part, CrossFitted(part.model, held_out, {})
    if name in features.vectors:
        vectors = features.vectors[name]
        fitted = fit_ridge(vectors.of(cases), labels, patients, vectors.blocks)
        return Part(name, fitted.model), fitted
    table = features.some_columns(radiomic=name == RADIOMICS, clinical=name == CLINICAL).loc[cases]
    preparation, fitted = RankedPreparation.fit(table), no_skill(labels)
    if preparation.columns:
        fitted = fit_committee(preparation(table), labels, patients, whole.inner_folds(seed), seed)
    return Part(name, fitted.model, preparation), fitted
