"""The model for a table: the mean of a ridge regression, a LASSO and extra trees."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from dentflow.classifiers.cross_fitted import CrossFitted, balanced_weights, contrast
from dentflow.classifiers.models import Explained, Forest, Linear, Tree
from dentflow.classifiers.penalised import fit_logistic
from dentflow.classifiers.ridge import fit_ridge

TREES_PER_FOLD = 60
_MEMBERS = 3
MOST_LEAVES = 100  # the cost of SHAP values grows with them


@dataclass(frozen=True)
class Committee(Forest):
    """A forest's votes, as logits, plus a linear model. So its SHAP values are exact."""

    unit: ClassVar[str] = "log-odds"
    votes: np.ndarray  # from shares of the votes to logits
    weights: np.ndarray
    bias: np.ndarray
    centre: np.ndarray

    @property
    def linear(self) -> Linear:
        return Linear(self.weights, self.bias, self.centre)

    def logits(self, cases: np.ndarray) -> np.ndarray:
        return self.output(cases) @ self.votes + self.linear.logits(cases)

    def explain(self, cases: np.ndarray) -> Explained:
        (of_trees, usual_votes), (values, base) = super().explain(cases), self.linear.explain(cases)
        return of_trees @ self.votes + values, usual_votes @ self.votes + base


def fit_committee(
    features: np.ndarray, labels: np.ndarray, patients: np.ndarray, folds: np.ndarray, seed: int
) -> CrossFitted:
    classes = labels.max() + 1
    ridge: Any = fit_ridge(features, labels, patients)
    lasso: Any = fit_logistic(features, labels, folds, lasso=True)
    forest, held_out_shares = _extra_trees(features, labels, folds, seed)
    votes = contrast(classes * np.eye(classes))
    held_out = held_out_shares @ votes + ridge.held_out + lasso.held_out
    model = Committee(
        **vars(forest),
        votes=votes / _MEMBERS,
        weights=(ridge.model.weights + lasso.model.weights) / _MEMBERS,
        bias=(ridge.model.bias + lasso.model.bias) / _MEMBERS,
        centre=features.mean(axis=0),
    )
    return CrossFitted(model, held_out / _MEMBERS, ridge.tuned | lasso.tuned)


def _extra_trees(
    features: np.ndarray, labels: np.ndarray, folds: np.ndarray, seed: int
) -> tuple[Forest, np.ndarray]:
    """The inner folds' trees together are the forest, so none is grown twice."""
    from sklearn.ensemble import ExtraTreesClassifier

    trees: list[Tree] = []
    held_out = np.empty((len(labels), labels.max() + 1))
    for fold in np.unique(folds):
        held = folds == fold
        weights = np.zeros(len(labels))  # with all rows there, every tree knows every class
        weights[~held] = balanced_weights(labels[~held])
        grown = ExtraTreesClassifier(
            TREES_PER_FOLD,
            min_samples_leaf=max(2, len(labels) // MOST_LEAVES),
            random_state=np.random.RandomState([seed, fold]),
        ).fit(features, labels, weights)
        trees += map(Tree.of, grown.estimators_)
        held_out[held] = grown.predict_proba(features[held])
    return Forest.of(trees), held_out
