"""The sections that probe a result: subgroups, shortcuts and the leakage probe."""

import pandas as pd

from dentflow.evaluation.metrics import METRIC_NAMES
from dentflow.report.page import Page
from dentflow.report.results import Results, StudyResults
from dentflow.report.words import interval


def _wide(table: pd.DataFrame, rows: list[str], column: str) -> pd.DataFrame:
    """Intervals as text, with a column for each value of `column`, in the table's own order."""
    cells: dict[tuple[object, ...], dict[str, str]] = {}
    for row in table.to_dict("records"):
        cells.setdefault(tuple(row[key] for key in rows), {})[row[column]] = interval(row)
    wide = pd.DataFrame(dict(zip(rows, key, strict=True)) | row for key, row in cells.items())
    return wide.rename(columns=lambda name: METRIC_NAMES.get(name, name.capitalize()))


def subgroups_section(page: Page, results: Results) -> None:
    metrics = results.target.key_metrics
    table = results.table("subgroups")
    if len(table):
        page.section("Subgroups")
        page.table(
            "subgroups",
            _wide(
                table[table["metric"].isin(metrics)],
                ["by", "subgroup", "cases", "patients"],
                "metric",
            ),
            "The headline model's test results within each subgroup. Small ones differ by chance.",
        )


def shortcuts_section(page: Page, results: StudyResults) -> None:
    table = results.table("shortcuts")
    if len(table):
        page.section("Shortcuts")
        page.text(
            "Could a model score well without looking at the anatomy? Here a small random forest "
            "sees one cue alone, on the same folds. An AUC near 0.5 means that the cue does not "
            "give the label away."
        )
        page.table(
            "shortcuts",
            _wide(table, ["cue"], "metric"),
            f"Each cue, with {results.level} intervals.",
        )


def probe_section(page: Page, results: StudyResults, leak: str) -> None:
    if not results.study.leakage_probe:
        return
    table = results.table("leakage_probe").replace({"metric": METRIC_NAMES})
    page.section("Leakage probe")
    page.text(
        f"The leaky scores are wrong on purpose: {leak}. Never quote them as a result.", "alarm"
    )
    page.table(
        "leakage_probe", _wide(table, ["metric"], "result"), "What that leak would have added."
    )
