"""Calibration with a scale and class biases, and the rule that turns probabilities into a class."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, softmax

POSITIVE = 1  # the index of a binary study's positive class
CALIBRATION_METRICS = ("calibration_slope", "calibration_intercept", "observed_to_expected")


@dataclass(frozen=True)
class Calibration:
    scale: float
    biases: list[float]
    threshold: float | None = None

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return softmax(self.scale * logits.astype(np.float64) + self.biases, axis=1)

    def decide(self, logits: np.ndarray) -> np.ndarray:
        """Without a threshold the class-weighted model decides, so rare classes count fully."""
        if self.threshold is None:
            return logits.argmax(axis=1)
        is_called = self.probabilities(logits)[:, POSITIVE] >= self.threshold
        return is_called.astype(np.int64)


def against_zero(margin: np.ndarray) -> np.ndarray:
    """A binary model's one margin, as the second of two columns."""
    return np.stack([np.zeros_like(margin), margin], axis=-1)


def fit_calibration(
    logits: np.ndarray, labels: np.ndarray, prior_shift: np.ndarray, spread: float = 1
) -> Calibration:
    """Fit on patients whom the model was not fitted to.

    `prior_shift` is the bias that undoes class weights or SMOTE in theory. Normal priors of this
    `spread`, around it and a scale of 1, keep the fit finite on few or separable patients.
    """
    from scipy.optimize import minimize  # slow to import, and `predict` fits nothing

    logits = logits.astype(np.float64)
    truth = np.eye(logits.shape[1])[labels]

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = np.exp(parameters[0]) * logits
        log_p = log_softmax(scaled + prior_shift + parameters[1:], axis=1)
        residual = np.exp(log_p) - truth
        gradient = np.r_[(residual * scaled).sum(), residual.sum(axis=0)]
        pull = parameters / spread**2
        return parameters @ pull / 2 - (log_p * truth).sum(), gradient + pull

    fit = minimize(loss_and_gradient, np.zeros(1 + logits.shape[1]), jac=True, method="L-BFGS-B").x
    return Calibration(float(np.exp(fit[0])), (prior_shift + fit[1:]).tolist())


def choose_threshold(
    scores: np.ndarray, is_positive: np.ndarray, target_sensitivity: float | None = None
) -> float:
    """The cut with the best Youden index, or the highest that reaches the target sensitivity."""
    cuts = np.unique(scores)
    positives, negatives = np.sort(scores[is_positive]), np.sort(scores[~is_positive])
    sensitivity = (len(positives) - np.searchsorted(positives, cuts)) / len(positives)
    specificity = np.searchsorted(negatives, cuts) / len(negatives)
    if target_sensitivity is None:
        best = int(np.argmax(sensitivity + specificity))
    else:
        best = int(np.flatnonzero(sensitivity >= target_sensitivity)[-1])
    # Halfway to the next score down, so that new patients near the cut fall on either side alike.
    return float((cuts[best] + cuts[max(best - 1, 0)]) / 2)
