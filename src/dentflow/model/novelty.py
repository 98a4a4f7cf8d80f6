"""Flagging cases unlike the training data, by their Mahalanobis distance from it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from dentflow.common.arrays import load_parts, save_parts

_MOST_COMPONENTS = 32
_CASES_PER_COMPONENT = 10
_FOLDS = 5
_FLAGGED_SHARE = 0.01
_TAIL_PATIENTS = 10
_LEAST_DISTANCE = 1e-9


@dataclass(frozen=True)
class Novelty:
    """The main components have their own variances; all other directions share one."""

    centre: np.ndarray
    components: np.ndarray
    variances: np.ndarray
    rest: float
    limit: float = 1.0

    @classmethod
    def fit(cls, cases: np.ndarray, *, patients: ArrayLike) -> "Novelty":
        """The limit comes from each case's distance from other patients, fold by fold."""
        count = min(_MOST_COMPONENTS, len(cases) // _CASES_PER_COMPONENT, cases.shape[1] - 1)
        names, numbers = np.unique(patients, return_inverse=True)
        folds, distances = numbers % _FOLDS, np.empty(len(cases))
        for fold in np.unique(folds):
            held = folds == fold
            distances[held] = cls._without_limit(cases[~held], count).scores(cases[held])
        return replace(cls._without_limit(cases, count), limit=usual_limit(distances, len(names)))

    def covering(self, unseen: np.ndarray, *, patients: ArrayLike) -> "Novelty":
        """With the limit raised to suit these cases too.

        A network's embeddings need it: those of its training cases are tidier than any others.
        """
        scale = usual_limit(self.scores(unseen), len(np.unique(patients)))
        return replace(self, limit=self.limit * max(scale, 1))

    @classmethod
    def _without_limit(cls, cases: np.ndarray, count: int) -> "Novelty":
        centre = cases.mean(axis=0, dtype=float)
        variances, directions = _principal_axes(cases - centre)
        variances = variances.clip(1e-3 * variances.mean() + 1e-12)
        count = min(count, len(cases))  # a fold may have fewer cases than that
        rest = float(variances[count:].mean())
        return cls(centre, directions[:, :count], variances[:count], rest)

    def scores(self, cases: np.ndarray) -> np.ndarray:
        """Above 1, a case is flagged."""
        offsets = cases - self.centre
        along = (offsets @ self.components) ** 2
        across = ((offsets**2).sum(axis=1) - along.sum(axis=1)).clip(0)
        return np.sqrt((along / self.variances).sum(axis=1) + across / self.rest) / self.limit

    def save(self, path: Path) -> None:
        save_parts(path, novelty=self)

    @classmethod
    def load(cls, path: Path) -> "Novelty":
        return load_parts(path, [cls])["novelty"]


def _principal_axes(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All variances, the largest first, and their directions; from the table's shorter side."""
    (cases, features), freedom = offsets.shape, max(len(offsets) - 1, 1)
    if cases < features:
        directions, lengths, _ = np.linalg.svd(offsets.T, full_matrices=False)
        return np.pad(lengths**2 / freedom, (0, features - cases)), directions
    variances, directions = np.linalg.eigh(offsets.T @ offsets / freedom)
    return variances[::-1], directions[:, ::-1]


def usual_limit(distances: np.ndarray, patients: int) -> float:
    """The distance that at most 1% of new, ordinary cases exceed.

    A new patient exceeds the k-th largest of n with a chance of k / (n + 1). Under 99 patients even
    the largest is too low, so the limit is carried on along a Pareto tail, allowing for the error
    of that tail's fit.
    """
    distances = distances.clip(_LEAST_DISTANCE)
    rank = np.floor(_FLAGGED_SHARE * (patients + 1))
    if rank >= 1:
        return float(np.quantile(distances, 1 - (rank - 1) / patients, method="inverted_cdf"))
    tail = max(min(_TAIL_PATIENTS, patients // 2), 1)
    logs = np.sort(np.log(distances))[::-1]
    above = min(round(tail * len(logs) / patients), len(logs) - 1)
    excess = logs[: max(above, 1)].mean() - logs[above]
    too_many = (tail + 1) / (patients + 1) / _FLAGGED_SHARE
    return float(np.exp(max(logs[above] + excess * tail * (too_many ** (1 / tail) - 1), logs[0])))
