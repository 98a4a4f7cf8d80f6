"""Fitted models as plain arrays. The workflow predicts with these too, so a stored one agrees.

`output` is what a model computes, one column a class; SHAP values add up to it.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from dentflow.targets.calibration import against_zero

Explained = tuple[np.ndarray, np.ndarray]  # SHAP values (cases, features, classes); base (classes)
_VOTE_FLOOR = 0.01


def _tree_top(tree: Any, depth: int | None) -> list[np.ndarray]:
    below = tree.compute_node_depths() - 1
    limit = depth or np.inf
    kept, splits = below <= limit, (below < limit) & (tree.children_left >= 0)
    renumbered = np.cumsum(kept) - 1
    left, right = (
        np.where(splits, renumbered[side], -1) for side in (tree.children_left, tree.children_right)
    )
    parts = (
        left,
        right,
        tree.feature,
        tree.threshold,
        tree.value.reshape(tree.node_count, -1),
        tree.weighted_n_node_samples,
    )
    return [part[kept] for part in parts]


class Model:
    unit: ClassVar[str] = "log-odds"

    def output(self, cases: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def explain(self, cases: np.ndarray) -> Explained:
        raise NotImplementedError

    def logits(self, cases: np.ndarray) -> np.ndarray:
        return self.output(cases)


@dataclass(frozen=True)
class Linear(Model):
    weights: np.ndarray  # (features, classes)
    bias: np.ndarray
    centre: np.ndarray

    def output(self, cases: np.ndarray) -> np.ndarray:
        return cases @ self.weights + self.bias

    def explain(self, cases: np.ndarray) -> Explained:
        return (cases - self.centre)[..., None] * self.weights, self.output(self.centre)


@dataclass(frozen=True)
class Forest(Model):
    """The nodes of all trees, end to end. A child's index counts from its tree's root."""

    unit: ClassVar[str] = "share of votes"
    roots: np.ndarray
    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    shares: np.ndarray
    cover: np.ndarray

    @classmethod
    def of(cls, estimators: list[Any], depth: int | None) -> "Forest":
        """From scikit-learn's trees, cut off after `depth` splits."""
        trees = [_tree_top(estimator.tree_, depth) for estimator in estimators]
        roots = np.cumsum([0] + [len(tree[0]) for tree in trees[:-1]])
        return cls(roots, *(np.concatenate(parts) for parts in zip(*trees, strict=True)))

    def output(self, cases: np.ndarray) -> np.ndarray:
        cases = cases.astype(np.float32)  # as the trees saw their training data
        rows, at = np.arange(len(cases))[:, None], np.tile(self.roots, (len(cases), 1))
        while (inner := self.left[at] >= 0).any():
            low = cases[rows, self.feature[at].clip(0)] <= self.threshold[at]
            at = np.where(inner, self.roots + np.where(low, self.left[at], self.right[at]), at)
        return self.shares[at].mean(axis=1)

    def logits(self, cases: np.ndarray) -> np.ndarray:
        return np.log(self.output(cases) + _VOTE_FLOOR)

    def explain(self, cases: np.ndarray) -> Explained:
        from dentflow.classifiers.forest_shap import tree_shap

        cases = cases.astype(np.float32)
        shap_values = np.zeros((self.shares.shape[1], *cases.shape[::-1]))
        parts = self.left, self.right, self.feature, self.threshold, self.cover
        for start, end in pairwise([*self.roots, len(self.left)]):
            for of_class, shares in zip(shap_values[1:], self.shares[start:end, 1:].T, strict=True):
                of_class += tree_shap([part[start:end] for part in parts], shares.copy(), cases)
        shap_values[0] = -shap_values.sum(axis=0)  # the shares add up to 1
        return shap_values.T / len(self.roots), self.shares[self.roots].mean(axis=0)


@dataclass(frozen=True)
class Boosted(Model):
    stored: np.ndarray  # the bytes of XGBoost's own model format

    @cached_property
    def _booster(self) -> Any:
        import xgboost

        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.stored))

    def output(self, cases: np.ndarray) -> np.ndarray:
        margin = self._booster.inplace_predict(cases, predict_type="margin")
        return against_zero(margin) if margin.ndim == 1 else margin

    def explain(self, cases: np.ndarray) -> Explained:
        import xgboost

        parts = self._booster.predict(xgboost.DMatrix(cases), pred_contribs=True)
        parts = against_zero(parts) if parts.ndim == 2 else parts.transpose(0, 2, 1)
        return parts[:, :-1], parts[0, -1]


@dataclass(frozen=True)
class Kernel(Model):
    """A binary support vector machine with a Gaussian kernel."""

    unit: ClassVar[str] = "decision value"
    vectors: np.ndarray
    weights: np.ndarray
    bias: float
    gamma: float
    background: np.ndarray

    def output(self, cases: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist  # slow to import, and planning reads this module

        closeness = np.exp(-self.gamma * cdist(cases, self.vectors, "sqeuclidean"))
        return against_zero(closeness @ self.weights + self.bias)

    def explain(self, cases: np.ndarray) -> Explained:
        from dentflow.classifiers.kernel_shap import kernel_shap

        values = kernel_shap(self.vectors, self.weights, self.gamma, self.background, cases)
        return against_zero(values), self.output(self.background).mean(axis=0)


MODEL_TYPES = (Linear, Forest, Boosted, Kernel)
