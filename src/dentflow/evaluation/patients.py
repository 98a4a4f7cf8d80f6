"""How many independent patients a metric rests on. It bounds the interval where errors are few."""

import numpy as np

from dentflow.evaluation.confusion import ratio


class PatientCounts:
    """Counts of patients; all but `total` have an entry for each class."""

    def __init__(self, patients: np.ndarray, has: np.ndarray, is_called: np.ndarray) -> None:
        """`has` and `is_called` are by case and class."""

        def count(marks: np.ndarray) -> np.ndarray:
            return np.array([len(np.unique(patients[marked])) for marked in marks.T])

        self.total = float(len(np.unique(patients)))
        self.with_class, self.called = count(has), count(is_called)
        self.with_other_class = count(~has)

    @property
    def with_class_or_call(self) -> np.ndarray:
        return np.minimum(self.with_class + self.called, self.total)

    @property
    def ranked(self) -> np.ndarray:
        """At this count a proportion varies as much as an AUC does by chance."""
        ours, others = self.with_class, self.with_other_class
        return np.minimum(3 * ratio(ours * others, ours + others), self.total)

    @property
    def balanced(self) -> float:
        """For a mean over classes, in which the rarest weighs most on the error."""
        return min(np.count_nonzero(self.with_class) * harmonic_mean(self.with_class), self.total)


def harmonic_mean(counts: np.ndarray) -> float:
    present = counts[counts > 0]
    return float(1 / np.mean(1 / present)) if len(present) else 0.0
