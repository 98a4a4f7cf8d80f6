"""Models that come with a score for each training case, from a fit that lacked its patient."""

from dataclasses import dataclass

import numpy as np

from dentflow.classifiers.models import Linear, Model
from dentflow.common.objectives import Objective


@dataclass(frozen=True)
class CrossFitted:
    """The logits of classes and findings leave out how common each one is."""

    model: Model
    held_out: np.ndarray  # logits (cases, outputs); NaN for a case that has none
    tuned: dict[str, float]


def no_skill(labels: np.ndarray) -> CrossFitted:
    """For a table in which no column varies."""
    classes = labels.max() + 1
    model = Linear(np.zeros((0, classes)), np.zeros(classes), np.zeros(0))
    return CrossFitted(model, np.zeros((len(labels), classes)), {})


def balanced_weights(labels: np.ndarray) -> np.ndarray:
    counts = np.bincount(labels)
    return len(labels) / (np.count_nonzero(counts) * counts[labels])


def as_explained(by_output: np.ndarray, objective: Objective) -> np.ndarray:
    """Logits or weights in the form that SHAP values add up to. Only classes compete."""
    return contrast(by_output) if objective == "classes" else by_output


def contrast(by_class: np.ndarray) -> np.ndarray:
    """The same logits or weights: for two classes as log-odds, and otherwise around their mean."""
    is_binary = by_class.shape[-1] == 2
    return by_class - (by_class[..., :1] if is_binary else by_class.mean(axis=-1, keepdims=True))
