"""Least squares for tables. `responses` have a column for each output of the model."""

import warnings

import numpy as np

from dentflow.classifiers.committee import MOST_LEAVES, TREES_PER_FOLD, Committee
from dentflow.classifiers.cross_fitted import CrossFitted
from dentflow.classifiers.models import Forest, Linear, Tree
from dentflow.classifiers.ridge import fit_least_squares
from dentflow.targets.blend import fit_linear_weights

_LASSO_PATH = np.geomspace(1, 1e-3, 22)  # times the penalty at which the first feature enters
_FEWEST_TRIED = 20  # features at each split of a tree


def fit_mean(responses: np.ndarray) -> CrossFitted:
    """For a table in which no column varies."""
    mean = responses.mean(axis=0)
    model = Linear(np.zeros((0, len(mean))), mean, np.zeros(0))
    return CrossFitted(model, np.tile(mean, (len(responses), 1)), {})


def fit_lasso(features: np.ndarray, responses: np.ndarray, folds: np.ndarray) -> CrossFitted:
    """For standardised features. Each output gets its own penalty, by cross-validation."""
    centre, held_out = features.mean(axis=0), np.empty(responses.shape)
    weights, chosen = np.empty((len(centre), responses.shape[1])), []
    # With more features than cases, the weakest penalties are slow and never the best.
    path = _LASSO_PATH if len(features) > len(centre) else _LASSO_PATH[_LASSO_PATH > 0.009]
    for output, values in enumerate(responses.T):
        entry = np.abs((features - centre).T @ values).max() / len(values)
        penalties, tried = max(entry, 1e-12) * path, np.empty((len(values), len(path)))
        for held in (folds == fold for fold in np.unique(folds)):
            tried[held] = _lasso_path(features[~held], values[~held], penalties).output(
                features[held]
            )
        best = int(np.square(tried - values[:, None]).sum(axis=0).argmin())
        held_out[:, output] = tried[:, best]
        weights[:, output] = _lasso_path(features, values, penalties[: best + 1]).weights[:, -1]
        chosen.append(penalties[best])
    model = Linear(weights, responses.mean(axis=0) - centre @ weights, centre)
    return CrossFitted(model, held_out, {"LASSO penalty": float(np.median(chosen))})


def _lasso_path(features: np.ndarray, values: np.ndarray, penalties: np.ndarray) -> Linear:
    """With an output for each penalty."""
    from sklearn.linear_model import lasso_path

    centre = features.mean(axis=0)
    with warnings.catch_warnings(action="ignore"):  # a weak penalty may not converge
        weights = lasso_path(features - centre, values - values.mean(), alphas=penalties)[1]
    return Linear(weights, values.mean() - centre @ weights, centre)


def fit_regression_committee(
    features: np.ndarray, responses: np.ndarray, patients: np.ndarray, folds: np.ndarray, seed: int
) -> CrossFitted:
    """Its members are weighed, since a clear straight line leaves trees far behind."""
    linear = fit_least_squares(features, responses, patients), fit_lasso(features, responses, folds)
    mean, spread = responses.mean(axis=0), responses.std(axis=0)
    forest, of_trees = _extra_trees(features, (responses - mean) / spread, folds, seed)
    members = np.stack([*(each.held_out - mean for each in linear), of_trees * spread])
    equal = np.full(len(members), 1 / len(members))
    shares = np.column_stack(
        [
            fit_linear_weights(members[..., output], values, equal)
            for output, values in enumerate((responses - mean).T)
        ]
    )
    weights = np.zeros((features.shape[1], len(mean)))
    for share, member in zip(shares, linear, strict=False):
        assert isinstance(member.model, Linear)
        weights += share * member.model.weights
    centre = features.mean(axis=0)
    # A forest's SHAP values take its outputs to have a fixed sum, so a first one is added.
    balanced = np.column_stack([-forest.shares.sum(axis=1), forest.shares])
    model = Committee(
        **vars(forest) | {"shares": balanced},
        votes=np.vstack([np.zeros(len(mean)), np.diag(shares[-1] * spread)]),
        weights=weights,
        bias=mean - centre @ weights,
        centre=centre,
    )
    held_out = mean + (shares[:, None] * members).sum(axis=0)
    return CrossFitted(model, held_out, linear[0].tuned | linear[1].tuned)


def _extra_trees(
    features: np.ndarray, responses: np.ndarray, folds: np.ndarray, seed: int
) -> tuple[Forest, np.ndarray]:
    """The inner folds' trees together are the forest, so none is grown twice."""
    from sklearn.ensemble import ExtraTreesRegressor

    trees: list[Tree] = []
    held_out, count = np.empty(responses.shape), features.shape[1]
    for fold in np.unique(folds):
        held = folds == fold
        grown = ExtraTreesRegressor(
            TREES_PER_FOLD,
            min_samples_leaf=max(2, len(responses) // MOST_LEAVES),
            max_features=max(min(count, _FEWEST_TRIED), round(count**0.5)),
            random_state=np.random.RandomState([seed, fold]),
        ).fit(features[~held], responses[~held] if responses.shape[1] > 1 else responses[~held, 0])
        trees += map(Tree.of, grown.estimators_)
        held_out[held] = grown.predict(features[held]).reshape(held.sum(), -1)
    return Forest.of(trees), held_out
