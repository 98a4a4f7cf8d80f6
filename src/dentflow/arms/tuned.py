"""A class-weighted classifier, tuned and calibrated on a fold's validation patients."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from dentflow.arms.classifier import ClassifierArm, ClassifierFit
from dentflow.arms.features import CHECKED, EMBEDDING_COLUMN, Features
from dentflow.arms.saved import SavedModel
from dentflow.classifiers.classifier import Classifier, best_candidate
from dentflow.classifiers.learners import Cases, fit_candidates
from dentflow.classifiers.models import Model
from dentflow.classifiers.preparation import Preparation
from dentflow.splits.fold import Fold
from dentflow.targets.target import Target


@dataclass(frozen=True, kw_only=True)
class TunedClassifier(ClassifierArm):
    kind = "tuned"

    embeddings: bool = True
    other_columns: bool = True
    reduction: str = "none"
    k_best: int = 100
    pca_variance: float = 0.95
    tta: bool = False
    zero_fill: bool = False
    masks: str = CHECKED

    @property
    def variant(self) -> str:
        extras = {"tta": self.tta, self.masks: self.masks != CHECKED}
        return "+".join([self.reduction, self.learner, *(name for name in extras if extras[name])])

    @classmethod
    def of_saved(cls, saved: SavedModel) -> Self:
        return cls(tta=saved.tta, zero_fill=bool(saved.masks and saved.masks["zero_fill"]))

    def fit(self, features: Features, fold: Fold) -> ClassifierFit:
        preparation, candidates = self._candidates(features, fold)
        validation = preparation(
            features.table(self.tta, self.zero_fill, self.masks).loc[fold.validation.index]
        )
        logits = [model.logits(validation) for _, model in candidates]
        best = best_candidate(logits, fold.validation["label"].to_numpy())
        point, model = candidates[best]
        calibration = self.calibrate_on_validation(logits[best], fold)
        return ClassifierFit(fold.target, calibration, Classifier(preparation, model), point)

    def inputs(self, fit: ClassifierFit, features: Features, cases: pd.Index) -> pd.DataFrame:
        # Where no new case has a usable mask, the radiomic columns are absent.
        return features.table(self.tta, self.zero_fill, self.masks).reindex(
            cases, columns=list(fit.needed_columns), fill_value=0.0 if self.zero_fill else np.nan
        )

    def describe(self, target: Target) -> dict[str, str]:
        what, how = target.calibration_in_words
        return {
            "scaling": "Features were standardised.",
            "imbalance": "Classifiers were class-weighted.",
            "calibration": f"{what} were calibrated on the validation patients, with {how}.",
        }

    def _candidates(
        self, features: Features, fold: Fold
    ) -> tuple[Preparation, list[tuple[Any, Model]]]:
        """Fitted to the plain views, so that the variants with and without TTA share them."""
        columns = self.embeddings, self.other_columns, self.masks
        labels = fold.train["label"].to_numpy()
        train = features.once(("train", columns), lambda: self._training_table(features, fold))
        whole = features.once(("whole", columns), lambda: Preparation.fit(train))
        preparation = features.once(
            ("reduced", columns, self.reduction),
            lambda: whole.reduced(self.reduction, train, labels, self.k_best, self.pca_variance),
        )
        weights = np.exp(-fold.prior_shift)[labels] / len(fold.target.classes)
        # By names: with few columns, `kbest` is the same as `none`.
        return preparation, features.once(
            ("candidates", columns, self.learner, repr(self.grid), *preparation.names),
            lambda: fit_candidates(
                self.learner, Cases(preparation(train), labels, weights), self.grid, self.seed
            ),
        )

    def _training_table(self, features: Features, fold: Fold) -> pd.DataFrame:
        table = features.table(False, self.zero_fill, self.masks)
        is_embedding = table.columns.str.contains(EMBEDDING_COLUMN)
        wanted = np.where(is_embedding, self.embeddings, self.other_columns)
        return table.loc[fold.train.index, wanted]
