"""Any number of findings in one case. Each is a binary question of its own."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from dentflow.cells.findings import Findings, in_rows
from dentflow.cells.lists import NO_ITEM, check_lists, items_of
from dentflow.cells.missing import is_missing
from dentflow.common.errors import InputError, quoted
from dentflow.common.layout import Layout
from dentflow.common.tables import plain
from dentflow.common.words import listed, rounded
from dentflow.targets.calibration import (
    POSITIVE,
    against_zero,
    fit_calibration,
)
from dentflow.targets.labelling import Labelling
from dentflow.targets.target import Estimate, Target

_NO_FINDING = "no finding"


@dataclass(frozen=True)
class FindingCalibration:
    """Each list has an entry for each finding."""

    scales: list[float]
    biases: list[float]
    thresholds: list[float]

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return expit(logits.astype(np.float64) * self.scales + self.biases)


@dataclass(frozen=True)
class Multilabel(Target[FindingCalibration]):
    """In the result tables a label lists its findings in the order of `classes`, or is empty."""

    separator: str = ";"

    kind = "multilabel"
    objective = "findings"
    calibration_type = FindingCalibration
    scoring = "findings"
    primary_metric = "auc"
    key_metrics = ("auc", "sensitivity", "specificity")
    shortcut_metrics = ("auc", "macro_f1")
    unreported_metrics = ("balanced_accuracy",)
    group_noun = "finding", "findings"
    stratified_by = "each case's rarest finding"

    def layout(self, layout: Layout) -> Layout:
        return replace(layout, raw_labels=True, label_separator=self.separator)

    def recognised(
        self, labels: pd.Series, cohort_classes: Sequence[str], findings: Findings
    ) -> pd.Series:
        if is_missing(labels).all():
            return pd.Series("", labels.index)
        findings.add(check_lists(labels, self.separator, self.classes))
        items = items_of(labels, self.separator)
        strangers = items[
            ~items.map(plain).isin(list(map(plain, self.classes))) & ~is_missing(items)
        ]
        if len(strangers):
            findings.problems.append(
                f"{in_rows(pd.Series(True, strangers.index.unique()))}: the findings "
                f"{quoted(sorted(set(strangers)))} are none of the model's {quoted(self.classes)}"
            )
        return self.labels(labels).replace("", NO_ITEM)  # a blank would mean that it has no label

    def labels(self, cohort_labels: pd.Series) -> pd.Series:
        cells = pd.Series(cohort_labels.unique())
        items = items_of(cells, self.separator).map(plain)
        has = np.column_stack(
            [cells.index.isin(items.index[items == plain(name)]) for name in self.classes]
        )
        return cohort_labels.map(dict(zip(cells, self.joined(has), strict=True))).astype(str)

    def joined(self, has: np.ndarray) -> list[str]:
        return [self.separator.join(compress(self.classes, row)) for row in has]

    def encoded(self, labels: pd.Series) -> np.ndarray:
        codes, cells = pd.factorize(labels)
        has = [[name in cell.split(self.separator) for name in self.classes] for cell in cells]
        return np.array(has, int).reshape(-1, len(self.classes))[codes]

    def groups(self, labels: pd.Series) -> pd.DataFrame:
        has = pd.DataFrame(self.encoded(labels) == 1, labels.index, self.classes)
        return has.assign(**{_NO_FINDING: labels == ""}) if (labels == "").any() else has

    def strata(self, encoded: np.ndarray) -> np.ndarray:
        rarity = encoded / encoded.sum(axis=0).clip(1)
        return np.where(encoded.any(axis=1), rarity.argmax(axis=1), -1)

    def required(self, labels: pd.Series) -> pd.DataFrame:
        has = self.groups(labels)[self.classes]
        return pd.concat([has, (~has).add_prefix("without ")], axis=1)

    def prior_shift(self, encoded: np.ndarray) -> np.ndarray:
        return logit(encoded.mean(axis=0))

    def calibrate(
        self,
        logits: np.ndarray,
        labels: np.ndarray,
        prior_shift: np.ndarray,
        target_sensitivity: float | None = None,
        patients: int | None = None,
    ) -> FindingCalibration:
        fits = []
        for scores, has, shift in zip(against_zero(logits.T), labels.T, prior_shift, strict=True):
            fit = fit_calibration(scores, has, against_zero(shift))
            # Youden's index peaks there if the probabilities are right. Searching for its peak
            # among a few positive cases would give each fit quite another threshold.
            threshold = float(fit.probabilities(scores)[:, POSITIVE].mean())
            fits.append((fit.scale, fit.biases[POSITIVE] - fit.biases[0], threshold))
        return FindingCalibration(*map(list, zip(*fits, strict=True)))

    def predictions(self, logits: np.ndarray, calibration: FindingCalibration) -> pd.DataFrame:
        probabilities = calibration.probabilities(logits)
        rows = pd.DataFrame(probabilities, columns=self.probability_columns)
        calls = self.joined(probabilities >= calibration.thresholds)
        rows.insert(0, "predicted", pd.Series(calls, dtype=str))
        return rows

    def guess(self, labels: pd.Series) -> dict[str, Any]:
        shares = self.encoded(labels).mean(axis=0, keepdims=True)
        columns = dict(zip(self.probability_columns, shares[0], strict=True))
        return {"predicted": self.joined(shares > 0.5)[0], **columns}

    @property
    def explained_in_words(self) -> str:
        return "the finding that the case spoke for most"

    @property
    def in_words(self) -> str:
        return f"each with any number of the findings {listed(self.classes)}"

    def call_in_words(self, call: Any) -> str:
        return ", ".join(call.split(self.separator)) or _NO_FINDING

    def result_in_words(self, estimate: Estimate) -> str:
        return (
            f"found {estimate('sensitivity'):.0%} of the cases with a finding and cleared "
            f"{estimate('specificity'):.0%} of those without it, as a mean over the "
            f"{len(self.classes)} findings"
        )

    def calls_in_words(self, calibration: FindingCalibration) -> str:
        cuts = zip(self.classes, calibration.thresholds, strict=True)
        rules = (f"“{name}” from a probability of {rounded(100 * cut)}%" for name, cut in cuts)
        return f"It calls {listed(rules)}."

    @property
    def calibration_in_words(self) -> tuple[str, str]:
        return "Probabilities", "a scale and a bias for each finding"

    def method_topics(self, rows: pd.DataFrame, target_sensitivity: float | None) -> dict[str, str]:
        return {
            "threshold": "A finding was called from its mean probability among the fold's "
            "calibration patients, which is about its share. Overall metrics were means over the "
            "findings."
        }

    def remarks(self, estimate: Estimate) -> list[str]:
        aucs = pd.Series({name: estimate("auc", name) for name in self.classes}).dropna()
        hardest = aucs.nsmallest(1).items()
        return [
            f"The hardest finding was “{name}”, with an AUC of {auc:.2f}." for name, auc in hardest
        ]


@dataclass(frozen=True)
class MultilabelLabels(Labelling):
    """Each label lists a case's findings. An empty one means that it has none."""

    names_classes = False

    kind: Literal["multilabel"]
    separator: str = field(
        default=";", metadata={"description": "What stands between two findings.", "min_length": 1}
    )

    def layout(self, layout: Layout) -> Layout:
        return Multilabel([], self.separator).layout(layout)

    def check(self, labels: pd.Series, trusted: Collection[str] = ()) -> Findings:
        return check_lists(labels, self.separator, trusted)

    def leaks(self, values: pd.DataFrame, rows: pd.DataFrame, remedy: str) -> Findings:
        findings, items = Findings(), items_of(rows["label"], self.separator)
        for name in sorted(set(items)):
            has = rows.index.isin(items.index[items == name])
            of_one = super().leaks(values, rows.assign(label=np.where(has, name, "other")), remedy)
            findings.problems += [f"for the finding {name!r}, {each}" for each in of_one.problems]
            findings.notes += of_one.notes
        return findings

    def target(self, labels: pd.Series) -> Multilabel:
        names = sorted(set(items_of(labels, self.separator)), key=plain)
        if len(names) < 2:
            raise InputError(
                f"a multi-label study needs two findings or more, but the labels name "
                f"{quoted(names) or 'none'}; for one, leave out `target` and name it as `positive`"
            )
        return Multilabel(names, self.separator)
