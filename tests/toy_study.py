"""A whole kind of study in one file. A test drops it into `dentflow/studies`."""

from typing import Literal

from dentflow.arms.tuned import TunedClassifier
from dentflow.studies.kinds import register
from dentflow.studies.study import Study


@register
class Toy(Study):
    """A regression on all columns, against one on their principal components."""

    title = "A toy study"

    kind: Literal["toy"]
    strength: float = 1

    @property
    def headlines(self):
        return [("toy", arm.name, arm.variant) for arm in self.arms(None, None)]

    def split_settings(self, seed, cohort):
        return super().split_settings(seed, cohort) | {"validation_fraction": 0.25}

    def arms(self, run, cohort):
        settings = {"learner": "logistic_regression", "grid": {"C": [self.strength]}}
        return [TunedClassifier(name=how, reduction=how, **settings) for how in ("none", "pca")]
