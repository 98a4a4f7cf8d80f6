"""What the studies that fit classifiers to features share."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, model_validator

from dentflow.classifiers.learners import LEARNERS, Grid
from dentflow.common.errors import quoted
from dentflow.studies.study import Study

Values = Annotated[list[NonNegativeInt | NonNegativeFloat | None], Field(min_length=1)]
_WHOLE_NUMBERS = {"trees", "depth"}


class ClassifierStudy(Study):
    classifiers: list[str] = Field(min_length=1)
    """Any of random_forest, xgboost, logistic_regression and svm. The first is the headline."""
    grids: dict[str, dict[str, Values]] = {}
    """The values to try for a classifier's settings, as in `{random_forest: {depth: [5, 10]}}`."""

    @model_validator(mode="after")
    def _labels_are_classes(self) -> Self:
        if self.target:
            raise ValueError(
                f"a {self.kind} study takes only classes; for the target {self.target.kind!r}, use "
                "`kind: auto`"
            )
        return self

    @model_validator(mode="after")
    def _classifiers_exist(self) -> Self:
        self.classifiers = list(dict.fromkeys(self.classifiers))
        for name in [*self.classifiers, *self.grids]:
            if name not in LEARNERS:
                raise ValueError(f"{name!r} is none of the classifiers {quoted(LEARNERS)}")
            if LEARNERS[name].binary_only and self.positive is None:
                raise ValueError(f"{name} needs a `positive` class")
            for key, values in self.grids.get(name, {}).items():
                if key not in LEARNERS[name].grid:
                    raise ValueError(f"{name} has no {key!r}, only {quoted(LEARNERS[name].grid)}")
                given = [value for value in values if value is not None or key != "depth"]
                whole = key in _WHOLE_NUMBERS
                if not all(value and (isinstance(value, int) or not whole) for value in given):
                    raise ValueError(f"{name}'s {key} takes {'whole ' * whole}numbers above 0")
        return self

    def grid_of(self, name: str) -> Grid:
        return {**LEARNERS[name].grid, **self.grids.get(name, {})}
