"""A measurement, such as an age. Each estimate comes with an interval."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pandas as pd

from dentflow.cells.findings import Findings
from dentflow.cells.leaks import check_measured_leaks
from dentflow.cells.measurements import measured, measurement_findings
from dentflow.cells.missing import is_missing
from dentflow.common.errors import InputError
from dentflow.common.layout import Layout
from dentflow.common.words import rounded
from dentflow.targets.conformal import LEVEL, Band, fit_band
from dentflow.targets.halves import halves
from dentflow.targets.labelling import Labelling
from dentflow.targets.target import Estimate, Target

_FEWEST_VALUES = 3
_RANGES, _MOST_STRATA, _CASES_IN_A_STRATUM = 4, 10, 20


@dataclass(frozen=True)
class Continuous(Target[Band]):
    classes: list[str] = field(default_factory=lambda: ["a higher value"])  # its one output
    unit: str = ""

    kind = "continuous"
    objective = "numbers"
    calibration_type = Band
    scoring = "numbers"
    primary_metric = "mae"
    ranking_metric = "rank_correlation"
    key_metrics = ("mae", "bias", "coverage")
    shortcut_metrics = ("rank_correlation", "mae")
    unreported_metrics = ("mae_below_chance",)
    has_calls = False
    group_noun = "range", "ranges"
    stratified_by = "ranges of the value"
    scarcity_in_words = "Patients are few: the smaller half of the scale"

    def layout(self, layout: Layout) -> Layout:
        return replace(layout, raw_labels=True)

    def recognised(
        self, labels: pd.Series, cohort_classes: Sequence[str], findings: Findings
    ) -> pd.Series:
        if is_missing(labels).all():
            return pd.Series("", labels.index)
        findings.add(measurement_findings(labels, self.unit))
        # In one notation, since a part of these rows may not show which decimal mark they use.
        return self.labels(labels).map(lambda value: f"{value:.17e}")

    def labels(self, cohort_labels: pd.Series) -> pd.Series:
        return measured(cohort_labels, self.unit)

    def encoded(self, labels: pd.Series) -> np.ndarray:
        return labels.to_numpy(float)

    def groups(self, labels: pd.Series) -> pd.DataFrame:
        """About equally large, and cut at round values."""
        cuts = {float(f"{cut:.3g}") for cut in labels.quantile(np.arange(1, _RANGES) / _RANGES)}
        edges = [-np.inf, *sorted(cuts), np.inf]
        ranges = {
            self._range_in_words(low, high): (low < labels) & (labels <= high)
            for low, high in pairwise(edges)
        }
        return pd.DataFrame({name: inside for name, inside in ranges.items() if inside.any()})

    def _range_in_words(self, low: float, high: float) -> str:
        if np.isinf(high):
            return f"over {self.call_in_words(low)}"
        start = "up" if np.isinf(low) else rounded(low)
        return f"{start} to {self.call_in_words(high)}"

    def strata(self, encoded: np.ndarray) -> np.ndarray:
        count = int(np.clip(len(encoded) // _CASES_IN_A_STRATUM, 2, _MOST_STRATA))
        shares = (pd.Series(encoded).rank().to_numpy() - 0.5) / len(encoded)
        return (shares * count).astype(int)

    def required(self, labels: pd.Series) -> pd.DataFrame:
        return halves(labels, self.call_in_words)

    def calibrate(
        self,
        logits: np.ndarray,
        labels: np.ndarray,
        prior_shift: np.ndarray,
        target_sensitivity: float | None = None,
        patients: int | None = None,
    ) -> Band:
        return fit_band(logits[:, 0].astype(np.float64), labels, patients or len(labels))

    def carried_over(
        self, calibration: Band, stand_in: np.ndarray, whole: np.ndarray, labels: np.ndarray
    ) -> Band:
        """The intervals shrink or grow as the errors do on those cases."""
        before, after = (
            np.abs(calibration(each)[:, 0] - labels).sum() for each in (stand_in, whole)
        )
        if not before or not after or np.array_equal(stand_in, whole):
            return calibration
        # The same cases gave the whole model one of its weights, which flatters it.
        factor = float(after / before * (1 + 1 / len(labels)))
        return replace(calibration, half_widths=[factor * half for half in calibration.half_widths])

    def predictions(self, logits: np.ndarray, calibration: Band) -> pd.DataFrame:
        return pd.DataFrame(calibration(logits), columns=self.score_columns)

    @property
    def score_columns(self) -> list[str]:
        return ["predicted", "predicted_low", "predicted_high"]

    def guess(self, labels: pd.Series) -> dict[str, Any]:
        values = labels.quantile([0.5, (1 - LEVEL) / 2, (1 + LEVEL) / 2])
        return dict(zip(self.score_columns, values, strict=True))

    @property
    def explained_in_words(self) -> str:
        return self.outputs[0]

    @property
    def logit_unit(self) -> str:
        return self.unit or "the label's unit"

    @property
    def in_words(self) -> str:
        return "each with a measured value" + (f" in {self.unit}" if self.unit else "")

    def counts_in_words(self, labels: pd.Series) -> str:
        least, median, most = map(self.call_in_words, labels.quantile([0, 0.5, 1]))
        return f"values from {least} to {most}, with a median of {median}"

    def call_in_words(self, call: Any) -> str:
        return f"{rounded(call)} {self.unit}".strip()

    def result_in_words(self, estimate: Estimate) -> str:
        return (
            f"was off by {self.call_in_words(estimate('mae'))} on average, and its {LEVEL:.0%} "
            f"intervals held {estimate('coverage'):.0%} of the true values"
        )

    def calls_in_words(self, calibration: Band) -> str:
        return (
            f"Among patients like those that the model learned from, about {LEVEL:.0%} of the "
            "intervals hold the true value."
        )

    @property
    def calibration_in_words(self) -> tuple[str, str]:
        return "Estimates", "a slope and an intercept"

    def method_topics(self, rows: pd.DataFrame, target_sensitivity: float | None) -> dict[str, str]:
        return {
            "threshold": f"Each estimate had a {LEVEL:.0%} conformal interval, from the errors on "
            "its fold's calibration patients; its width could grow or shrink with the estimate."
        }


@dataclass(frozen=True)
class ContinuousLabels(Labelling):
    """Each label is a measured number."""

    names_classes = False

    kind: Literal["continuous"]
    unit: str = field(default="", metadata={"description": "What reports call its unit."})

    def layout(self, layout: Layout) -> Layout:
        return Continuous().layout(layout)

    def check(self, labels: pd.Series, trusted: Collection[str] = ()) -> Findings:
        return measurement_findings(labels, self.unit)

    def leaks(self, values: pd.DataFrame, rows: pd.DataFrame, remedy: str) -> Findings:
        return check_measured_leaks(values, measured(rows["label"], self.unit), remedy)

    def target(self, labels: pd.Series) -> Continuous:
        target = Continuous(unit=self.unit)
        if (count := target.labels(labels).nunique()) < _FEWEST_VALUES:
            raise InputError(
                f"a continuous label needs {_FEWEST_VALUES} different values or more, but this one "
                f"has {count}; for classes, leave out `target`"
            )
        return target
