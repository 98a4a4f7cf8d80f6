"""Fitted models as plain arrays. The workflow predicts with these too, so a stored one agrees.

`output` is what a model computes, one column a class; SHAP values add up to it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np

from dentflow.targets.calibration import against_zero

Explained = tuple[np.ndarray, np.ndarray]  # SHAP values (cases, features, classes); base (classes)
_VOTE_FLOOR = 0.01


class Tree(NamedTuple):
    """Its nodes, with parents before their children. A leaf's children are -1."""

    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    shares: np.ndarray
    cover: np.ndarray
    depth: np.ndarray

    @classmethod
    def of(cls, estimator: Any) -> "Tree":
        """From one of scikit-learn's."""
        tree = estimator.tree_
        splits = tree.children_left, tree.children_right, tree.feature, tree.threshold
        shares = tree.value.reshape(tree.node_count, -1)
        return cls(*splits, shares, tree.weighted_n_node_samples, tree.compute_node_depths() - 1)

    def top(self, depth: int | None) -> "Tree":
        """Cut off after `depth` splits."""
        if depth is None:
            return self
        kept, splits = self.depth <= depth, (self.depth < depth) & (self.left >= 0)
        renumbered = np.cumsum(kept) - 1
        left, right = (np.where(splits, renumbered[side], -1) for side in (self.left, self.right))
        return Tree(*(part[kept] for part in self._replace(left=left, right=right)))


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
    def of(cls, trees: Sequence[Tree]) -> "Forest":
        roots = np.cumsum([0] + [len(tree.left) for tree in trees[:-1]])
        *parts, _depths = zip(*trees, strict=True)
        return cls(roots, *map(np.concatenate, parts))

    def output(self, cases: np.ndarray) -> np.ndarray:
        values = cases.astype(np.float32).ravel()  # as the trees saw their training data
        # One walker for each tree and case. Most reach a leaf long before the last one does.
        roots = self.roots.repeat(len(cases))
        rows = np.tile(np.arange(len(cases)) * cases.shape[1], len(self.roots))
        reached, walking = roots.copy(), np.flatnonzero(self.left[roots] >= 0)
        while len(walking):
            at = reached[walking]
            is_low = values[rows[walking] + self.feature[at]] <= self.threshold[at]
            reached[walking] = at = roots[walking] + np.where(is_low, self.left[at], self.right[at])
            walking = walking[self.left[at] >= 0]
        return self.shares[reached.reshape(len(self.roots), -1)].mean(axis=0)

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
