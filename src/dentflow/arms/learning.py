"""The learners of `auto` and of the plain baseline, for each objective that a target can have."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from dentflow.arms.weighing import Weighing, weigh, weigh_findings, weigh_numbers
from dentflow.classifiers.committee import fit_committee
from dentflow.classifiers.cross_fitted import CrossFitted, no_skill
from dentflow.classifiers.penalised import fit_logistic, fit_logistic_to_each
from dentflow.classifiers.preparation import Preparation
from dentflow.classifiers.ranks import RankedPreparation
from dentflow.classifiers.regression import fit_lasso, fit_mean, fit_regression_committee
from dentflow.classifiers.ridge import PENALTIES, fit_least_squares, fit_ridge
from dentflow.common.objectives import Objective
from dentflow.splits.fold import Fold, labels_of
from dentflow.targets.target import Target

HeldOut = Mapping[str, np.ndarray]  # each part's logits of training cases that it did not see


@dataclass(frozen=True)
class Words:
    """For a methods section."""

    ridge: str
    plain_on_vectors: str
    plain_weights: str
    scaling: str
    committee: str
    imbalance: str


@dataclass(frozen=True)
class Learning(ABC):
    """Fits models to a fold's training cases. Each comes with held-out logits of those cases."""

    fold: Fold
    seed: int

    words: ClassVar[Words]
    joins_image_and_columns: ClassVar[bool] = False

    @cached_property
    def labels(self) -> np.ndarray:
        return labels_of(self.fold.train)

    @cached_property
    def patients(self) -> np.ndarray:
        return pd.factorize(self.fold.train["group"])[0]

    @cached_property
    def folds(self) -> np.ndarray:
        return self.fold.inner_folds(self.seed)

    @abstractmethod
    def without_features(self) -> CrossFitted: ...

    @abstractmethod
    def ridge(
        self, features: np.ndarray, blocks: Sequence[int] = (), penalties: np.ndarray = PENALTIES
    ) -> CrossFitted: ...

    @abstractmethod
    def plain(self, features: np.ndarray, lasso: bool) -> CrossFitted: ...

    def preparation(self, table: pd.DataFrame) -> Preparation:
        """For the committee."""
        return RankedPreparation.fit(table)

    @abstractmethod
    def committee(self, features: np.ndarray) -> CrossFitted: ...

    @abstractmethod
    def weigh(
        self, held_out: HeldOut, late_share: float, rival: str
    ) -> tuple[Weighing, np.ndarray]:
        """Also returns logits to calibrate on, from those parts that did not see each case."""


_RANKS = "Numbers were replaced by the Gaussian scores of their ranks in training"
_MEMBERS = "a ridge regression, a LASSO and extra trees"


class _OfClasses(Learning):
    words = Words(
        ridge="A class-weighted ridge regression",
        plain_on_vectors="a logistic regression",
        plain_weights=", class-weighted",
        scaling=f"{_RANKS}.",
        committee=f"the mean of {_MEMBERS}",
        imbalance="All three were class-weighted.",
    )

    def without_features(self) -> CrossFitted:
        return no_skill(self.labels)

    def ridge(
        self, features: np.ndarray, blocks: Sequence[int] = (), penalties: np.ndarray = PENALTIES
    ) -> CrossFitted:
        return fit_ridge(features, self.labels, self.patients, blocks, penalties)

    def plain(self, features: np.ndarray, lasso: bool) -> CrossFitted:
        return fit_logistic(features, self.labels, self.folds, lasso)

    def committee(self, features: np.ndarray) -> CrossFitted:
        return fit_committee(features, self.labels, self.patients, self.folds, self.seed)

    def weigh(
        self, held_out: HeldOut, late_share: float, rival: str
    ) -> tuple[Weighing, np.ndarray]:
        return weigh(held_out, self.labels, self.fold.prior_shift, late_share, rival)


class _ByLeastSquares(Learning):
    @property
    @abstractmethod
    def responses(self) -> np.ndarray: ...

    def without_features(self) -> CrossFitted:
        return fit_mean(self.responses)

    def ridge(
        self, features: np.ndarray, blocks: Sequence[int] = (), penalties: np.ndarray = PENALTIES
    ) -> CrossFitted:
        return fit_least_squares(features, self.responses, self.patients, blocks, (), penalties)

    def committee(self, features: np.ndarray) -> CrossFitted:
        return fit_regression_committee(
            features, self.responses, self.patients, self.folds, self.seed
        )


class _OfNumbers(_ByLeastSquares):
    joins_image_and_columns = True
    words = Words(
        ridge="A ridge regression",
        plain_on_vectors="a ridge regression",
        plain_weights="",
        scaling=f"{_RANKS}, or else standardised if a ridge regression then erred less on "
        "patients left out in turn.",
        committee=f"a weighted sum of {_MEMBERS}",
        imbalance="All training cases counted alike.",
    )

    @property
    def responses(self) -> np.ndarray:
        return self.labels[:, None].astype(float)

    def plain(self, features: np.ndarray, lasso: bool) -> CrossFitted:
        return fit_lasso(features, self.responses, self.folds) if lasso else self.ridge(features)

    def preparation(self, table: pd.DataFrame) -> Preparation:
        """Ranks tame outliers, but they bend a straight line."""

        def error(preparation: Preparation) -> float:
            return np.square(self.ridge(preparation(table)).held_out - self.responses).sum()

        ranked = super().preparation(table)
        return min(ranked, Preparation.fit(table), key=error) if ranked.numeric else ranked

    def weigh(
        self, held_out: HeldOut, late_share: float, rival: str
    ) -> tuple[Weighing, np.ndarray]:
        return weigh_numbers(held_out, self.labels, late_share, rival)


class _OfFindings(_ByLeastSquares):
    words = Words(
        ridge="A ridge regression for each finding",
        plain_on_vectors="a logistic regression",
        plain_weights=", one for each finding, class-weighted",
        scaling=f"{_RANKS}.",
        committee=f"a weighted sum of {_MEMBERS}, by least squares on each finding",
        imbalance="All training cases counted alike.",
    )

    @property
    def responses(self) -> np.ndarray:
        """Scaled so that, near chance, their estimates are a class-weighted model's logits."""
        shares = self.labels.mean(axis=0)
        return (self.labels - shares) / (shares * (1 - shares))

    def plain(self, features: np.ndarray, lasso: bool) -> CrossFitted:
        return fit_logistic_to_each(features, self.labels, self.folds, lasso)

    def weigh(
        self, held_out: HeldOut, late_share: float, rival: str
    ) -> tuple[Weighing, np.ndarray]:
        return weigh_findings(held_out, self.labels, late_share, rival)


_LEARNINGS: dict[Objective, type[Learning]] = {
    "classes": _OfClasses,
    "numbers": _OfNumbers,
    "findings": _OfFindings,
}


def learning_of(target: Target) -> type[Learning]:
    return _LEARNINGS[target.objective]
