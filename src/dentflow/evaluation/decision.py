"""Decision curves: whether acting on a model beats treating everyone, or no one."""

import numpy as np


def standardised_net_benefit(
    is_positive: np.ndarray, probability: np.ndarray, thresholds: np.ndarray
) -> np.ndarray:
    """True positives less false ones weighted by the threshold's odds, as a share of positives."""
    treated = probability >= thresholds[:, None]
    true_positives, needless = (
        treated[:, is_positive].sum(axis=1),
        treated[:, ~is_positive].sum(axis=1),
    )
    return (true_positives - needless * thresholds / (1 - thresholds)) / is_positive.sum()
