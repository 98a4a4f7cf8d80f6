"""The section on external cohorts."""

import pandas as pd

from dentflow.common.methods import EXTERNAL
from dentflow.report.findings import external_findings
from dentflow.report.page import Page
from dentflow.report.results import StudyResults
from dentflow.report.words import cases


def external_section(page: Page, results: StudyResults) -> None:
    if not results.study.external:
        return
    page.section("External validation")
    page.text(
        "The final model, with its calibration and any threshold as they were saved, was applied "
        "to cohorts that it did not learn from."
    )
    page.bullets(external_findings(results))
    page.table(
        "external",
        pd.DataFrame(_scores(results, cohort) for cohort in results.study.external),
        f"The final model on each external cohort, with {results.level} intervals. A case is "
        "unlike the training data if it lies further from it than about 99% of ordinary ones.",
    )
    left_out = results.table("external_cases").query("left_out != ''")
    if len(left_out):
        titles = {"cohort": "Cohort", "left_out": "Why"}
        private = {"sample_id": "Case", "patient_id": "Patient", "copy_of": "A copy of"}
        table = left_out[[*titles, *private]].rename(columns=titles | private)
        caption = "The external cases that were left out"
        page.table("external_left_out", table, caption, True, list(private.values()))


def _scores(results: StudyResults, cohort: str) -> dict[str, str]:
    rows = results.predictions(EXTERNAL).query("fold == @cohort")
    scored = results.rows("external_cases", cohort=cohort, left_out="")
    return {
        "Cohort": cohort,
        "Tested on": cases(rows),
        **{
            results.title(name): results.cell(
                results.score(name, protocol=EXTERNAL, scope=cohort), name
            )
            for name in results.target.key_metrics
        },
        "Unlike the training data": f"{scored['unlike_training'].sum()} cases",
    }
