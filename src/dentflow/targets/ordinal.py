"""A grade on an ordered scale. Models estimate its place in the order, as a number."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from dentflow.cells.categories import tidy_categories
from dentflow.cells.findings import Findings, in_rows
from dentflow.cells.missing import is_missing, missing_problems
from dentflow.cells.spelling import Likeness, likeness
from dentflow.common.errors import InputError, quoted
from dentflow.common.tables import plain, unguarded
from dentflow.targets.exclusive import Exclusive
from dentflow.targets.halves import halves
from dentflow.targets.labelling import Labelling
from dentflow.targets.target import Estimate

_ANCHOR_WEIGHT = 0.25  # of an average case of each grade, which keeps a rare one possible
_USUAL_SCALE, _SCALE_SPREAD = 2.0, 1.5  # log-odds for a step of one grade; the log of that
_MOST_STRETCH = 3.0


@dataclass(frozen=True)
class GradeCalibration:
    """Proportional odds: reaching grade k has the log-odds `scale * logit - steps[k - 1]`."""

    scale: float
    steps: list[float]
    centre: float = 0.0
    stretch: float = 1.0

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        reached = expit(self.scale * logits.astype(np.float64) - self.steps)
        return np.abs(np.diff(reached, axis=1, prepend=1, append=0))

    def expected(self, logits: np.ndarray) -> np.ndarray:
        return self.probabilities(logits) @ np.arange(len(self.steps) + 1)

    def decide(self, logits: np.ndarray) -> np.ndarray:
        """Weighted kappa is highest when calls vary as widely as the true grades do."""
        stretched = self.centre + self.stretch * (self.expected(logits) - self.centre)
        return np.rint(stretched).clip(0, len(self.steps)).astype(np.int64)


@dataclass(frozen=True)
class Ordinal(Exclusive[GradeCalibration]):
    """`classes` go from the lowest grade to the highest."""

    kind = "ordinal"
    objective = "numbers"
    calibration_type = GradeCalibration
    scoring = "grades"
    primary_metric = ranking_metric = "weighted_kappa"
    key_metrics = ("weighted_kappa", "accuracy", "within_one", "auc")
    shortcut_metrics = ("weighted_kappa", "auc")
    group_noun = "grade", "grades"
    stratified_by = "grade"
    scarcity_in_words = "Patients are few: the smaller half of the scale"

    def recognised(
        self, labels: pd.Series, cohort_classes: Sequence[str], findings: Findings
    ) -> pd.Series:
        if is_missing(labels).all() and self.labels(labels).isna().all():
            return pd.Series("", labels.index)
        findings.add(self.check(labels))
        return self.labels(labels)

    def check(self, labels: pd.Series) -> Findings:
        strange = self.labels(labels).isna()
        missing = strange & is_missing(labels)
        findings = Findings(missing_problems(labels, missing, "the label"))
        if (strange := strange & ~missing).any():
            findings.problems.append(
                f"{in_rows(strange)}: the labels {quoted(sorted(set(labels[strange])))} are not in "
                f"the `order` of grades, which is {quoted(self.classes, 30)}"
            )
        return findings

    def labels(self, cohort_labels: pd.Series) -> pd.Series:
        grades = {label: self._grade_of(label) for label in cohort_labels.unique()}
        return cohort_labels.map(grades).astype("str")

    def _grade_of(self, label: str) -> str | None:
        exact = [grade for grade in self.classes if _key(grade) == _key(label)]
        alike = [grade for grade in self.classes if likeness(grade, label) is Likeness.SAME]
        matches = exact or alike
        return matches[0] if len(matches) == 1 else None

    def required(self, labels: pd.Series) -> pd.DataFrame:
        """A rare grade does no harm, since its neighbours tell the model where it lies."""
        places = pd.Series(self.encoded(labels), labels.index)
        return halves(places, lambda place: self.classes[int(place)])

    @property
    def outputs(self) -> list[str]:
        return ["a higher grade"]

    def calibrate(
        self,
        logits: np.ndarray,
        labels: np.ndarray,
        prior_shift: np.ndarray,
        target_sensitivity: float | None = None,
        patients: int | None = None,
    ) -> GradeCalibration:
        calibration = _fit_odds(logits[:, 0].astype(np.float64), labels, len(self.classes))
        stretch = labels.std() / max(calibration.expected(logits).std(), np.finfo(float).eps)
        stretch = np.clip(stretch, 1, _MOST_STRETCH)
        return replace(calibration, centre=float(labels.mean()), stretch=float(stretch))

    @property
    def ranked_columns(self) -> list[str]:
        return []  # each fold's calls are already spread over the grades

    @property
    def explained_in_words(self) -> str:
        return self.outputs[0]

    @property
    def logit_unit(self) -> str:
        return "grades above the lowest"

    @property
    def in_words(self) -> str:
        return f"in the ordered grades {' < '.join(self.classes)}"

    def result_in_words(self, estimate: Estimate) -> str:
        return (
            f"gave the exact grade in {estimate('accuracy'):.0%} and was at most one grade off in "
            f"{estimate('within_one'):.0%}"
        )

    def calls_in_words(self, calibration: GradeCalibration) -> str:
        return (
            "A call is the expected grade, spread as widely as real grades are and rounded. So it "
            "may not be the likeliest grade."
        )

    @property
    def calibration_in_words(self) -> tuple[str, str]:
        return "The grades' probabilities", "a proportional-odds model"

    def method_topics(self, rows: pd.DataFrame, target_sensitivity: float | None) -> dict[str, str]:
        return {
            "threshold": "Models estimated a grade's place in the order, as a number. The call was "
            "the expected grade, stretched towards the spread of the calibration patients' true "
            f"grades and rounded. {self._unlikely_calls_in_words(rows)} Kappa had quadratic "
            "weights."
        }


@dataclass(frozen=True)
class OrdinalLabels(Labelling):
    """Each label is a grade on an ordered scale."""

    kind: Literal["ordinal"]
    order: list[str] = field(metadata={"description": "The grades, from lowest to highest."})

    def __post_init__(self) -> None:
        if len(self.order) < 3:
            raise ValueError("`order` needs three grades or more; for two, name a `positive` class")
        if len({_key(grade) for grade in self.order} - {""}) < len(self.order):
            raise ValueError("`order` has an empty grade, or one twice")

    def check(self, labels: pd.Series, trusted: Collection[str] = ()) -> Findings:
        target = Ordinal(self.order)
        findings, present = target.check(labels), set(target.labels(labels))
        if absent := [grade for grade in self.order if grade not in present]:
            findings.notes.append(f"No case has the grades {quoted(absent)}, which `order` lists.")
        return findings

    def target(self, labels: pd.Series) -> Ordinal:
        target = Ordinal(self.order)
        if len(grades := set(target.labels(labels))) < 2:
            raise InputError(f"a study needs two grades or more, but all are {quoted(grades)}")
        return target


@cache
def _key(grade: str) -> str:
    (tidy,) = tidy_categories(pd.Series([unguarded(grade)]))
    return re.sub(r"^(\d+),(\d+)$", r"\1.\2", plain(tidy))


def _fit_odds(scores: np.ndarray, grades: np.ndarray, count: int) -> GradeCalibration:
    from scipy.optimize import minimize  # slow to import, and `predict` fits nothing

    centre = scores.mean()
    weights = np.r_[np.ones(len(grades)), np.full(count, _ANCHOR_WEIGHT)]
    centred, grades = np.r_[scores - centre, np.zeros(count)], np.r_[grades, np.arange(count)]

    def model(parameters: np.ndarray) -> GradeCalibration:
        log_scale, first, *log_gaps = parameters
        steps = np.cumsum([first, *np.exp(log_gaps)])
        return GradeCalibration(float(_USUAL_SCALE * np.exp(log_scale)), steps.tolist())

    def loss(parameters: np.ndarray) -> float:
        chances = model(parameters).probabilities(centred[:, None])[np.arange(len(grades)), grades]
        pull = (parameters[0] / _SCALE_SPREAD) ** 2 / 2
        return (pull - weights @ np.log(chances.clip(1e-300))) / len(grades)

    steps = logit(np.bincount(grades, weights).cumsum()[:-1] / weights.sum())
    start = np.r_[0, steps[0], np.log(np.diff(steps))]
    bounds = [(-8, 4), (None, None)] + [(-15, 5)] * (count - 2)
    fit = model(minimize(loss, start, bounds=bounds).x)
    return replace(fit, steps=[float(step + fit.scale * centre) for step in fit.steps])
