"""Flagging cases unlike the training data, by their Mahalanobis distance from it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dentflow.common.arrays import load_parts, save_parts

_MOST_COMPONENTS = 32
_CASES_PER_COMPONENT = 10
_USUAL_PERCENTILE = 99


@dataclass(frozen=True)
class Novelty:
    """The main components have their own variances; all other directions share one."""

    centre: np.ndarray
    components: np.ndarray
    variances: np.ndarray
    rest: float
    limit: float = 1.0

    @classmethod
    def fit(cls, train: np.ndarray, unseen: np.ndarray) -> "Novelty":
        """The limit is what 99% of the `unseen` cases of the same cohort stay under."""
        centre = train.mean(axis=0, dtype=float)
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(train, rowvar=False)))
        count = min(_MOST_COMPONENTS, len(train) // _CASES_PER_COMPONENT, len(centre) - 1)
        variances = variances[::-1].clip(1e-3 * variances.mean() + 1e-12)
        rest = float(variances[count:].mean())
        novelty = cls(centre, directions[:, ::-1][:, :count], variances[:count], rest)
        return replace(
            novelty, limit=float(np.percentile(novelty.scores(unseen), _USUAL_PERCENTILE))
        )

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
