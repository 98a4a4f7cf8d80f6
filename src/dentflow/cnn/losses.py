"""What a network minimises, and what its epochs are judged by, for each objective."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
import torch
from torch.nn import functional

from dentflow.common.objectives import Objective
from dentflow.evaluation.areas import areas
from dentflow.evaluation.confusion import confusion, defined_mean, macro_f1


class Loss(ABC):
    """It takes its weights and its scale from the training labels."""

    score_name: ClassVar[str]  # of a score for which higher is better

    weights: torch.Tensor  # one for each output
    pace: ClassVar[float] = 1.0  # how far a step in an output moves the target

    # Afterwards, `scale * output + shift` is in the labels' own unit.
    scale, shift = 1.0, 0.0

    @abstractmethod
    def __init__(self, train: torch.Tensor) -> None: ...

    def __call__(self, logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return self.criterion(logits, targets, self.weights)

    def targets(self, labels: torch.Tensor) -> torch.Tensor:
        return labels

    @abstractmethod
    def criterion(
        self, logits: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor
    ) -> torch.Tensor: ...

    @abstractmethod
    def score(self, logits: np.ndarray, targets: np.ndarray) -> float: ...


class _CrossEntropy(Loss):
    score_name = "macro_f1"

    def __init__(self, train: torch.Tensor) -> None:
        counts = train.bincount()
        self.weights = len(train) / (len(counts) * counts)

    def criterion(
        self, logits: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor
    ) -> torch.Tensor:
        return functional.cross_entropy(logits, targets, weights)

    def score(self, logits: np.ndarray, targets: np.ndarray) -> float:
        return float(macro_f1(confusion(targets, logits.argmax(axis=1), logits.shape[1])))


class _SquaredError(Loss):
    """On standardised labels."""

    score_name = "r2"
    # At rates that suit logits, each step of the head would overshoot a standardised number.
    pace = 0.1

    def __init__(self, train: torch.Tensor) -> None:
        self.spread, self.shift = train.double().std().item(), train.double().mean().item()
        self.scale = self.pace * self.spread
        self.weights = torch.ones(1, device=train.device)

    def targets(self, labels: torch.Tensor) -> torch.Tensor:
        return ((labels.double() - self.shift) / self.spread).float()[:, None]

    def criterion(
        self, logits: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor
    ) -> torch.Tensor:
        return functional.mse_loss(self.pace * logits, targets)

    def score(self, logits: np.ndarray, targets: np.ndarray) -> float:
        return float(1 - np.mean((self.pace * logits - targets) ** 2) / (targets.var() or 1))


class _BinaryCrossEntropy(Loss):
    """The cases with a finding weigh as much in all as those without it."""

    score_name = "macro_auc"

    def __init__(self, train: torch.Tensor) -> None:
        self.weights = train.float().mean(dim=0)

    def targets(self, labels: torch.Tensor) -> torch.Tensor:
        return labels.float()

    def criterion(
        self, logits: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor
    ) -> torch.Tensor:
        balance = (targets / weights + (1 - targets) / (1 - weights)) / 2
        return functional.binary_cross_entropy_with_logits(logits, targets, balance)

    def score(self, logits: np.ndarray, targets: np.ndarray) -> float:
        once, findings = np.ones((len(logits), 1)), zip(logits.T, targets.T == 1, strict=True)
        aucs = np.array([areas(scores, has, once)[0][0] for scores, has in findings])
        return float(np.nan_to_num(defined_mean(aucs), nan=0.5))


LOSSES: dict[Objective, type[Loss]] = {
    "classes": _CrossEntropy,
    "numbers": _SquaredError,
    "findings": _BinaryCrossEntropy,
}
