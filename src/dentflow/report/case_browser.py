"""The case browser: every case in a list with filters, for a study's page and for `predict`'s."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from dentflow.report.grid import Selection
from dentflow.report.page import Case, Page
from dentflow.report.views.calls import CALL, LABEL, OUTCOME, WRONG, calls_of
from dentflow.targets.target import Target

TEST = "Test"  # the filter by protocol
# Beyond these a page is slow to open, and too large to send.
MOST_DETAILED, MOST_PICTURE_BYTES = 1000, 12_000_000
_SEARCHED = ("Case", "Patient", "Case number")


@dataclass(frozen=True)
class CaseList:
    """`rows` are predictions, with a `label` if it is known. All else is indexed as they are."""

    rows: pd.DataFrame
    target: Target
    facts: Mapping[str, pd.Series] = field(default_factory=dict)  # shown when a case is opened
    filters: Mapping[str, pd.Series] = field(default_factory=dict)  # facts to filter by, too
    chosen: Selection = field(default_factory=dict)  # the filters at the start
    warnings: pd.Series | None = None

    @property
    def is_labelled(self) -> bool:
        return "label" in self.rows

    def by_urgency(self) -> pd.DataFrame:
        """The rows, with the wrong ones first. Without labels, those with a warning come first."""
        keys = pd.DataFrame(index=self.rows.index)
        if self.is_labelled:
            calls = calls_of(self.target)
            keys["wrong"], keys["error"] = calls.wrong(self.rows), calls.error(self.rows)
        elif self.warnings is not None:
            keys["warned"] = self.warnings != ""
        return self.rows.loc[keys.sort_values(list(keys), ascending=False, kind="stable").index]


def embedded(rows: pd.DataFrame, details_of: Callable[[Any], Case]) -> dict[Any, Case]:
    """The pictures and explanations of the first rows, for as many as a page can hold."""
    details, size = {}, 0
    for index in rows.index[:MOST_DETAILED]:
        case = details_of(index)
        size += case.picture_bytes
        if size > MOST_PICTURE_BYTES:
            break
        details[index] = case
    return details


def browser_section(
    page: Page, cases: CaseList, details: Mapping[Any, Case], note: str, undetailed: int = 0
) -> None:
    """`details` is empty where no case has any. `undetailed` rows could have had none anyway."""
    rows, calls = cases.rows, calls_of(cases.target)
    page.terms += calls.terms
    lines = [note, "Choose a case to open it."]
    if cases.is_labelled:
        lines.append(calls.wrong_in_words)
    without = "This page has no picture and no explanation of this case."
    if 0 < len(details) < len(rows) - undetailed:
        first = "the wrong ones" if cases.is_labelled else "those with a warning"
        rule = (
            f"So that the page opens quickly, it holds pictures or explanations for only "
            f"{len(details):,} of the {len(rows):,} rows, {first} first."
        )
        lines.append(rule)
        without += f" {rule}"
    page.section("Cases")
    page.text(" ".join(filter(None, lines)))
    is_explained = [index in details and details[index].is_explained for index in rows.index]
    explained = pd.Series(np.where(is_explained, "On this page", "None here"), rows.index)
    groups = _groups(cases) | {"Explanation": _one_of(explained)}
    data = {
        "columns": _columns(cases),
        "filters": [_filter(name, part) for name, part in groups.items() if part.shape[1] > 1],
        "orders": {
            name: rows.index.get_indexer(order).tolist() for name, order in _orders(cases).items()
        },
        "chosen": dict(cases.chosen),
    }
    places = rows.index.get_indexer(list(details)).tolist()
    page.browser(data, dict(zip(places, details.values(), strict=True)), without)


def _columns(cases: CaseList) -> list[dict[str, Any]]:
    rows, calls = cases.rows, calls_of(cases.target)
    listed = {"Case": rows["sample_id"]}
    if cases.is_labelled:
        listed[LABEL] = calls.in_words(rows["label"])
    listed |= calls.columns(rows)
    if cases.is_labelled:
        listed[OUTCOME] = calls.outcome_in_words(rows)
    if cases.warnings is not None and (cases.warnings != "").any():
        listed["Warning"] = cases.warnings
    facts = {**calls.probabilities(rows), **cases.facts, **cases.filters}
    if "patient_id" in rows and (rows["patient_id"] != rows["sample_id"]).any():
        listed["Patient"] = rows["patient_id"]
    columns = []
    for name, values in (listed | facts).items():
        codes, texts = pd.factorize(values.fillna("").astype(str))
        column = {"name": name, "texts": list(texts), "listed": name in listed}
        # Most columns have few different texts, which are then stored once.
        column["codes"] = codes.tolist() if len(texts) < len(codes) else None
        columns.append(column | {"searched": name in _SEARCHED})
    return columns


def _groups(cases: CaseList) -> dict[str, pd.DataFrame]:
    """For each filter, whether each case is in each of its options."""
    rows, calls = cases.rows, calls_of(cases.target)
    groups: dict[str, pd.DataFrame] = {}
    if cases.is_labelled:
        groups |= {OUTCOME: calls.outcomes(rows), LABEL: cases.target.groups(rows["label"])}
    groups[CALL] = calls.call_groups(rows)
    if cases.warnings is not None:
        groups["Warning"] = _one_of((cases.warnings != "").map({True: "Yes", False: "No"}))
    return groups | {name: _one_of(values) for name, values in cases.filters.items()}


def _one_of(values: pd.Series) -> pd.DataFrame:
    options = filter(None, values.dropna().unique())
    return pd.DataFrame({option: values == option for option in options}, values.index)


def _filter(name: str, groups: pd.DataFrame) -> dict[str, Any]:
    """A case can be in several options, so it has the code of its pattern of options."""
    inside = np.ascontiguousarray(groups.to_numpy(np.uint8))
    codes, patterns = pd.factorize(inside.view(f"V{inside.shape[1]}").ravel().astype(object))
    return {
        "name": name,
        "options": list(groups.columns),
        "patterns": [list(pattern) for pattern in patterns],
        "codes": codes.tolist(),
    }


def _orders(cases: CaseList) -> dict[str, pd.Index]:
    rows, (name, score) = cases.rows, calls_of(cases.target).ranking(cases.rows)
    first = f"{WRONG} first" if cases.is_labelled else "Warnings first"
    return {
        first: cases.by_urgency().index,
        name: score.sort_values(ascending=False, kind="stable").index,
        "By name": rows["sample_id"].sort_values(kind="stable").index,
    }
