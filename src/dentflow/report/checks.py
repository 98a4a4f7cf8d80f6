"""The sections that probe a result: subgroups, shortcuts and the leakage probe."""

import pandas as pd

from dentflow.evaluation.metrics import spoken_name
from dentflow.report.cohort import duplicates_section
from dentflow.report.page import Page
from dentflow.report.results import Results, StudyResults
from dentflow.report.suspects import suspects_section


def check_sections(page: Page, results: StudyResults, leak: str) -> None:
    suspects_section(page, results)
    duplicates_section(page, results)
    shortcuts_section(page, results)
    probe_section(page, results, leak)


def _wide(results: Results, table: pd.DataFrame, rows: list[str], column: str) -> pd.DataFrame:
    """Intervals as text, with a column for each value of `column`, in the table's own order."""
    cells: dict[tuple[object, ...], dict[str, str]] = {}
    for row in table.to_dict("records"):
        cell, row["metric"] = results.cell(row, row["metric"]), results.title(row["metric"])
        cells.setdefault(tuple(row[key] for key in rows), {})[row[column]] = cell
    wide = pd.DataFrame(dict(zip(rows, key, strict=True)) | row for key, row in cells.items())
    return wide.rename(columns=lambda name: name[0].upper() + name[1:])


def subgroups_section(page: Page, results: Results) -> None:
    metrics = results.target.key_metrics
    table = results.table("subgroups")
    if len(table):
        page.section("Subgroups")
        page.table(
            "subgroups",
            _wide(
                results,
                table[table["metric"].isin(metrics)],
                ["by", "subgroup", "cases", "patients"],
                "metric",
            ),
            "The headline model's test results within each subgroup. Small ones differ by chance.",
        )


def shortcuts_section(page: Page, results: StudyResults) -> None:
    table = results.table("shortcuts")
    if len(table):
        name = results.target.ranking_metric
        page.section("Shortcuts")
        page.text(
            "Could a model score well without looking at the anatomy? Here a small random forest "
            "sees one cue alone, on the same folds. A cue does not give the label away if its "
            f"{spoken_name(results.target, name)} is near {results.score(name)['chance']:z.1f}."
        )
        page.table(
            "shortcuts",
            _wide(results, table, ["cue"], "metric"),
            f"Each cue, with {results.level} intervals.",
        )


def probe_section(page: Page, results: StudyResults, leak: str) -> None:
    if not results.study.leakage_probe:
        return
    table = results.table("leakage_probe")
    page.section("Leakage probe")
    page.text(
        f"The leaky scores are wrong on purpose: {leak}. Never quote them as a result.", "alarm"
    )
    page.table(
        "leakage_probe",
        _wide(results, table, ["metric"], "result"),
        "What that leak would have added.",
    )
