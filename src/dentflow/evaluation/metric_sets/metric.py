"""What a metric is. Each is computed for many weightings of the samples at once.

A bootstrap replicate is a weighting, so one pass gives the estimate and its whole interval.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Self

import numpy as np

from dentflow.evaluation.intervals import Bounds
from dentflow.evaluation.patients import PatientCounts


class Tally(ABC):
    """What metrics are made of. `weights` has a column for each weighting; results have a row."""

    def __init__(
        self, labels: np.ndarray, predicted: np.ndarray, scores: np.ndarray, weights: np.ndarray
    ) -> None:
        self.weights, self.total = weights, weights.sum(axis=0)
        self._computed: dict[Callable, np.ndarray] = {}

    def mean(self, per_sample: np.ndarray) -> np.ndarray:
        return per_sample @ self.weights / self.total

    def once(self, compute: Callable[[Self], np.ndarray]) -> np.ndarray:
        if compute not in self._computed:
            self._computed[compute] = compute(self)
        return self._computed[compute]

    @staticmethod
    @abstractmethod
    def members(labels: np.ndarray, classes: int) -> np.ndarray:
        """Whether each case has each class."""

    @abstractmethod
    def shuffled(self) -> Self:
        """What to expect if the same predictions went to the cases at random."""


@dataclass(frozen=True)
class Metric:
    title: str
    compute: Callable[[Any], np.ndarray]  # from the tally of its set
    patients: Callable[[PatientCounts], Any] = attrgetter("total")  # whom it rests on
    bounds: Callable[[int], Bounds] = lambda classes: (0, 1)
    has_chance: bool = True  # `Tally.shuffled` holds all that it is made of
    has_interval: bool = True  # or else it only describes these cases
    spoken: str = ""  # within a sentence, if not its title
    is_error: bool = False  # lower is better
    # In cross-validation, times the usual inflation of its variance; set by simulation.
    inflation_factor: float = 1.0
    is_in_label_unit: bool = False
    unit: Callable[[Any], np.ndarray] | None = None  # its natural step, if that is not about 1
    # The metric that is its lead over chance, where chance varies with the sample as it does.
    lead_over_chance: str | None = None


@dataclass(frozen=True)
class MetricSet:
    tally: type[Tally]
    overall: dict[str, Metric]
    by_class: dict[str, Metric] = field(default_factory=dict)
    # Those that need no probabilities, so that a person can be scored. The first one decides.
    of_calls: tuple[str, ...] = ()
    agreement: Metric | None = None  # of two sets of calls, where the primary metric is not fit
