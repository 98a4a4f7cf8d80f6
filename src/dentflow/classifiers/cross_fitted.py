"""Models that come with a score for each training case, from a fit that lacked its patient."""

from dataclasses import dataclass

import numpy as np

from dentflow.classifiers.models import Linear, Model


@dataclass(frozen=True)
class CrossFitted:
    """All are class-weighted, so their logits leave out how common each class is."""

    model: Model
    held_out: np.ndarray  # logits (cases, classes); NaN for a case that has none
    tuned: dict[str, float]


def no_skill(labels: np.ndarray) -> CrossFitted:
    """For a table in which no column varies."""
    classes = labels.max() + 1
    model = Linear(np.zeros((0, classes)), np.zeros(classes), np.zeros(0))
    return CrossFitted(model, np.zeros((len(labels), classes)), {})


def balanced_weights(labels: np.ndarray) -> np.ndarray:
    counts = np.bincount(labels)
    return len(labels) / (np.count_nonzero(counts) * counts[labels])


def contrast(by_class: np.ndarray) -> np.ndarray:
    """The same logits or weights: for two classes as log-odds, and otherwise around their mean."""
    is_binary = by_class.shape[-1] == 2
    return by_class - (by_class[..., :1] if is_binary else by_class.mean(axis=-1, keepdims=True))
