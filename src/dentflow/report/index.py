"""The one page over all studies."""

from typing import Any

from dentflow.common.paths import DAG_REPORT, STUDY_REPORT
from dentflow.report.page import Page


def index_page(summaries: list[dict[str, Any]]) -> Page:
    synthetic = all(study["synthetic"] for study in summaries)
    page = Page("Studies", "The headline of each study", synthetic)
    for study in summaries:
        page.section(study["name"])
        page.text(study["subtitle"] + (" (synthetic)" if study["synthetic"] else ""), "quiet")
        page.text(study["opening"], "lead")
        for alarm in study["alarms"]:
            page.text(alarm, "alarm")
        page.link("The full report", f"{study['name']}/{STUDY_REPORT}")
    page.section("Audit")
    page.link("Where each number came from", DAG_REPORT)
    return page
