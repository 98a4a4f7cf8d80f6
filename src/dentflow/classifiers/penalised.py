"""Class-weighted logistic regression, with its penalty chosen by cross-validation."""

import warnings
from typing import Any

import numpy as np
from scipy.special import log_softmax

from dentflow.classifiers.cross_fitted import CrossFitted, balanced_weights, contrast
from dentflow.classifiers.models import Linear
from dentflow.targets.calibration import POSITIVE

_LASSO_PATH = np.geomspace(1, 300, 15)  # times the C at which the first feature enters
_RIDGE_PATH = np.geomspace(0.03, 3000, 11)  # over the number of features
_PATIENCE = 2  # steps past the least loss; the weakest penalties are by far the slowest
_ANCHOR_WEIGHT = 1e-3


def fit_logistic(
    features: np.ndarray, labels: np.ndarray, folds: np.ndarray, lasso: bool
) -> CrossFitted:
    """For standardised features. A LASSO sets each of several classes against the rest."""
    classes, weights = labels.max() + 1, balanced_weights(labels)
    truth = np.eye(classes)[labels] * weights[:, None]
    path, centre, basis = _RIDGE_PATH / features.shape[1], features.mean(axis=0), None
    if not lasso and len(features) < features.shape[1]:
        basis = np.linalg.qr(features.T)[0]  # the same fits, in the span of the cases
        features = features @ basis
    if lasso:
        path = _LASSO_PATH / np.abs(features.T @ (truth - weights[:, None] / classes)).max().clip(1)
    solvers = {fold: _Solver(lasso, classes) for fold in np.unique(folds)}
    tried: list[np.ndarray] = []
    losses, best = [], 0
    for strength in path:
        held_out = np.empty((len(labels), classes))
        for fold, solver in solvers.items():
            held = folds == fold
            model = solver.fit(features[~held], labels[~held], strength / (~held).mean())
            held_out[held] = model.logits(features[held])
        tried.append(held_out)
        losses.append(-(log_softmax(held_out, axis=1) * truth).sum())
        best = int(np.argmin(losses))
        if len(losses) - 1 - best >= _PATIENCE + lasso:
            break
    model = solver.fit(features, labels, path[best])
    if basis is not None:
        model = Linear(basis @ model.weights, model.bias, centre)
    return CrossFitted(model, tried[best], {"LASSO C" if lasso else "C": path[best]})


def fit_logistic_to_each(
    features: np.ndarray, findings: np.ndarray, folds: np.ndarray, lasso: bool
) -> CrossFitted:
    """A binary model for each column of `findings`, with the log-odds as its output."""
    fits: list[Any] = [fit_logistic(features, has, folds, lasso) for has in findings.T]
    weights, bias, held_out = (
        np.stack([array[..., POSITIVE] for array in arrays], axis=-1)
        for arrays in zip(*((f.model.weights, f.model.bias, f.held_out) for f in fits), strict=True)
    )
    tuned = {name: float(np.median([fit.tuned[name] for fit in fits])) for name in fits[0].tuned}
    return CrossFitted(Linear(weights, bias, features.mean(axis=0)), held_out, tuned)


class _Solver:
    def __init__(self, lasso: bool, classes: int) -> None:
        from sklearn.linear_model import LogisticRegression

        self.classes, self.against_rest = classes, lasso and classes > 2
        options: dict[str, Any] = {"warm_start": True, "max_iter": 300}
        if lasso:  # liblinear penalises the intercept too, unless it is scaled up
            options = {"l1_ratio": 1, "solver": "liblinear", "intercept_scaling": 10, "tol": 1e-3}
        self.regression = LogisticRegression(random_state=0, **options)

    def fit(self, features: np.ndarray, labels: np.ndarray, strength: float) -> Linear:
        # A faint, average case of each class, since an inner fold may hold all of a rare one.
        weights = np.r_[balanced_weights(labels), np.full(self.classes, _ANCHOR_WEIGHT)]
        centre = features.mean(axis=0)
        features = np.vstack([features, np.tile(centre, (self.classes, 1))])
        labels = np.r_[labels, np.arange(self.classes)]
        outcomes = labels == np.arange(self.classes)[:, None] if self.against_rest else [labels]
        rows = []
        for outcome in outcomes:
            with warnings.catch_warnings(action="ignore"):  # a weak penalty may not converge
                fitted = self.regression.set_params(C=strength).fit(features, outcome, weights)
            rows.append(np.c_[fitted.coef_, fitted.intercept_])
        terms = np.vstack([0 * rows[0], *rows] if self.classes == 2 else rows).T
        terms = contrast(terms)
        return Linear(terms[:-1], terms[-1], centre)
