"""What pages say of single predictions, for each way of scoring.

It is apart from the views since `predict` has no results, and starts sooner without their figures.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from dentflow.common.words import listed, rounded
from dentflow.report.words import probability
from dentflow.targets.conformal import LEVEL
from dentflow.targets.exclusive import Unordered
from dentflow.targets.target import Target

LABEL, CALL, OUTCOME = "Label", "Prediction", "Outcome"  # the case browser's columns and filters
WRONG, RIGHT, NO_CALL = "Wrong", "Right", "No call"
MISSED, FALSE_ALARM = "Missed", "False alarm"


@dataclass(frozen=True)
class Calls:
    """As it stands, for a call that is one of several. A row may lack its prediction."""

    target: Target

    terms: ClassVar[tuple[str, ...]] = ()
    wrong_in_words: ClassVar[str] = ""

    @property
    def task(self) -> str:
        """What a model is asked to do."""
        return f"tell {self._names} apart"

    @property
    def _names(self) -> str:
        classes, (_, nouns) = self.target.classes, self.target.group_noun
        return listed(f"“{c}”" for c in classes) if len(classes) < 7 else f"{len(classes)} {nouns}"

    def in_words(self, values: pd.Series) -> pd.Series:
        return values.map({value: self.target.call_in_words(value) for value in values.unique()})

    def columns(self, rows: pd.DataFrame) -> dict[str, pd.Series]:
        """The prediction, as the list shows it."""
        called = self.in_words(rows.loc[self.target.has_prediction(rows), "predicted"])
        return {
            CALL: called.reindex(rows.index).astype(object).fillna(NO_CALL),
            **self._beside(rows),
        }

    def _beside(self, rows: pd.DataFrame) -> dict[str, pd.Series]:
        return {"Its probability": _percent(self._probability_of(rows, "predicted"))}

    def probabilities(self, rows: pd.DataFrame) -> dict[str, pd.Series]:
        return {f"Probability of “{c}”": _percent(rows[f"p_{c}"]) for c in self.target.classes}

    def call_groups(self, rows: pd.DataFrame) -> pd.DataFrame:
        has_call = self.target.has_prediction(rows)
        if not has_call.any():
            return pd.DataFrame({NO_CALL: ~has_call})
        groups = self.target.groups(rows.loc[has_call, "predicted"])
        groups = groups.reindex(rows.index, fill_value=False)
        return groups if has_call.all() else groups.assign(**{NO_CALL: ~has_call})

    def ranking(self, rows: pd.DataFrame) -> tuple[str, pd.Series]:
        """An order that needs no label, by its name and what it descends in."""
        return "Least sure first", -self._probability_of(rows, "predicted")

    def wrong(self, rows: pd.DataFrame) -> pd.Series:
        return self.target.has_prediction(rows) & (rows["predicted"] != rows["label"])

    def error(self, rows: pd.DataFrame) -> pd.Series:
        return 1 - self._probability_of(rows, "label")

    def outcomes(self, rows: pd.DataFrame) -> pd.DataFrame:
        wrong = self.wrong(rows)
        return pd.DataFrame({WRONG: wrong, RIGHT: self.target.has_prediction(rows) & ~wrong})

    def outcome_in_words(self, rows: pd.DataFrame) -> pd.Series:
        return (
            self.wrong(rows)
            .map({True: WRONG, False: RIGHT})
            .where(self.target.has_prediction(rows), "")
        )

    def mapped_outputs(self, rows: pd.DataFrame) -> pd.Series:
        """The output whose map goes with each prediction."""
        chances = rows[self.target.probability_columns].to_numpy()
        return pd.Series(self.target.explained(chances), rows.index)

    def output_in_words(self, output: int) -> str:
        return f"“{self.target.outputs[output]}”"

    def _probability_of(self, rows: pd.DataFrame, column: str) -> pd.Series:
        chances = rows[self.target.probability_columns].to_numpy(float)
        places = self.target.encoded(rows[column])
        return pd.Series(chances[np.arange(len(rows)), places], rows.index)


class ClassCalls(Calls):
    terms = ("call",)

    @property
    def _positive(self) -> str | None:
        assert isinstance(self.target, Unordered)
        first, *others = self.target.drawn_classes
        return None if others else first

    @property
    def task(self) -> str:
        if self._positive is None:
            return super().task
        other = self.target.classes[0]
        rest = "the rest" if other == f"not {self._positive}" else f"“{other}”"
        return f"tell “{self._positive}” from {rest}"

    def _beside(self, rows: pd.DataFrame) -> dict[str, pd.Series]:
        if (name := self._positive) is None:
            return super()._beside(rows)
        return {f"Probability of “{name}”": _percent(rows[f"p_{name}"])}

    def ranking(self, rows: pd.DataFrame) -> tuple[str, pd.Series]:
        if (name := self._positive) is None:
            return super().ranking(rows)
        return f"Likeliest “{name}” first", rows[f"p_{name}"]

    def mapped_outputs(self, rows: pd.DataFrame) -> pd.Series:
        """The call need not be the likeliest class."""
        called = self.target.groups(rows["predicted"]).to_numpy(float)
        return pd.Series(self.target.explained(called), rows.index)


class _OfOneOutput(Calls):
    def mapped_outputs(self, rows: pd.DataFrame) -> pd.Series:
        return pd.Series(0, rows.index)

    def output_in_words(self, output: int) -> str:
        return self.target.explained_in_words


class GradeCalls(_OfOneOutput):
    @property
    def task(self) -> str:
        lowest, *_, highest = self.target.classes
        return f"grade cases from “{lowest}” to “{highest}”"

    def _grades_off(self, rows: pd.DataFrame) -> pd.Series:
        called, true = (self.target.encoded(rows[column]) for column in ("predicted", "label"))
        return pd.Series(np.abs(called - true), rows.index).where(self.target.has_prediction(rows))

    def error(self, rows: pd.DataFrame) -> pd.Series:
        return self._grades_off(rows) + super().error(rows)

    def outcomes(self, rows: pd.DataFrame) -> pd.DataFrame:
        far_off = {"Two or more grades off": self._grades_off(rows) > 1}
        return super().outcomes(rows).assign(**far_off)


class NumberCalls(_OfOneOutput):
    terms = ("case_interval",)
    wrong_in_words = (
        f"An estimate counts as wrong here if its {LEVEL:.0%} interval misses the true value, "
        f"which is expected of {1 - LEVEL:.0%} of them."
    )

    @property
    def task(self) -> str:
        unit = self.target.settings["unit"]
        return "estimate the measured value" + (f" (in {unit})" if unit else "")

    def _beside(self, rows: pd.DataFrame) -> dict[str, pd.Series]:
        limits = rows["predicted_low"].map(rounded) + " to " + rows["predicted_high"].map(rounded)
        return {f"Its {LEVEL:.0%} interval": limits.where(self.target.has_prediction(rows), "")}

    def probabilities(self, rows: pd.DataFrame) -> dict[str, pd.Series]:
        return {}

    def ranking(self, rows: pd.DataFrame) -> tuple[str, pd.Series]:
        return "Highest estimate first", rows["predicted"]

    def wrong(self, rows: pd.DataFrame) -> pd.Series:
        return (rows["label"] < rows["predicted_low"]) | (rows["label"] > rows["predicted_high"])

    def error(self, rows: pd.DataFrame) -> pd.Series:
        return (rows["predicted"] - rows["label"]).abs()


class FindingCalls(Calls):
    terms = ("finding_call",)
    wrong_in_words = "A case counts as wrong if any one finding is missed or falsely called."

    @property
    def task(self) -> str:
        return f"find {self._names}"

    def _beside(self, rows: pd.DataFrame) -> dict[str, pd.Series]:
        return {}

    def ranking(self, rows: pd.DataFrame) -> tuple[str, pd.Series]:
        return "Likeliest finding first", rows[self.target.probability_columns].max(axis=1)

    def error(self, rows: pd.DataFrame) -> pd.Series:
        chances = rows[self.target.probability_columns]
        return (chances - self.target.encoded(rows["label"])).abs().max(axis=1)

    def outcomes(self, rows: pd.DataFrame) -> pd.DataFrame:
        has, called = (self.target.groups(rows[column]) for column in ("label", "predicted"))
        has_call, outcomes = self.target.has_prediction(rows), {}
        for name in self.target.classes:
            outcomes[f"{MISSED}: {name}"] = has[name] & ~called[name] & has_call
            outcomes[f"{FALSE_ALARM}: {name}"] = ~has[name] & called[name]
        return super().outcomes(rows).join(pd.DataFrame(outcomes))


def _percent(chances: pd.Series) -> pd.Series:
    percents = (100 * chances).round()
    return percents.map({value: probability(value / 100) for value in percents.unique()})


_CALLS: dict[str, type[Calls]] = {
    "classes": ClassCalls,
    "grades": GradeCalls,
    "numbers": NumberCalls,
    "findings": FindingCalls,
}


def calls_of(target: Target) -> Calls:
    return _CALLS[target.scoring](target)
