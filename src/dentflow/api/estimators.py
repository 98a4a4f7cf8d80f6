"""A user's scikit-learn estimator as a source of logits, for each objective."""

from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.base import clone, is_classifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.utils import get_tags

from dentflow.common.errors import InputError
from dentflow.targets.target import Target

_SMALLEST_PROBABILITY = 1e-3


def fitted_logits(
    estimator: Any, X: Any, labels: np.ndarray, new: Any, target: Target, seed: int
) -> np.ndarray:
    """Of the `new` rows, by a copy of the estimator that is fitted to the encoded labels."""
    model = clone(estimator)
    unseeded = [
        k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
    ]
    model.set_params(**dict.fromkeys(unseeded, seed))
    return _LOGITS[target.objective](model, X, labels, new, target)


def _of_classes(model: Any, X: Any, labels: np.ndarray, new: Any, target: Target) -> np.ndarray:
    """A column for each class, also for one that the model never saw."""
    model.fit(X, labels)
    if hasattr(model, "predict_proba"):
        scores = np.log(model.predict_proba(new) + _SMALLEST_PROBABILITY)
    elif hasattr(model, "decision_function"):
        scores = model.decision_function(new)
        scores = np.c_[np.zeros(len(scores)), scores] if scores.ndim == 1 else scores
    else:
        raise _no_scores(model)
    logits = np.full(
        (len(scores), len(target.classes)), scores.min() + np.log(_SMALLEST_PROBABILITY)
    )
    logits[:, model.classes_] = scores
    return logits


def _of_numbers(model: Any, X: Any, labels: np.ndarray, new: Any, target: Target) -> np.ndarray:
    """Of a classifier of grades, the expected one."""
    if is_classifier(model) and not target.has_calls:
        raise InputError(f"{model!r} is a classifier, but this target needs a regressor")
    model.fit(X, labels)
    if hasattr(model, "predict_proba"):
        return model.predict_proba(new) @ model.classes_[:, None]
    return np.asarray(model.predict(new), float).reshape(-1, 1)


def _of_findings(model: Any, X: Any, labels: np.ndarray, new: Any, target: Target) -> np.ndarray:
    """A classifier of one label is fitted to each finding."""
    if not is_classifier(model):
        raise _no_scores(model)
    tags = get_tags(model)
    if not (tags.target_tags.multi_output or tags.classifier_tags.multi_label):
        model = MultiOutputClassifier(model)
    model.fit(X, labels)
    if hasattr(model, "predict_proba"):
        chances = model.predict_proba(new)
        if isinstance(chances, list):  # for each finding, a column for each value that it had
            seen = zip(chances, model.classes_, strict=True)
            chances = np.column_stack([columns @ values for columns, values in seen])
        return logit(chances.clip(_SMALLEST_PROBABILITY, 1 - _SMALLEST_PROBABILITY))
    members = model.estimators_ if isinstance(model, MultiOutputClassifier) else [model]
    if not hasattr(members[0], "decision_function"):
        raise _no_scores(members[0])
    return np.column_stack([member.decision_function(new) for member in members])


def _no_scores(model: Any) -> InputError:
    return InputError(f"{model!r} is no classifier with probabilities or a decision function")


_LOGITS = {"classes": _of_classes, "numbers": _of_numbers, "findings": _of_findings}
