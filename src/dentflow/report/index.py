"""The one page over all studies."""

from dentflow.common.paths import DAG_REPORT, STUDY_REPORT
from dentflow.report.glossary import terms_section
from dentflow.report.overview import Summary, overview
from dentflow.report.page import Page


def index_page(summaries: list[Summary]) -> Page:
    synthetic = all(study["synthetic"] for study in summaries)
    page = Page("Studies", "The headline of each study", synthetic)
    for study in summaries:
        page.section(study["name"])
        page.text(study["subtitle"] + (" (synthetic)" if study["synthetic"] else ""), "quiet")
        overview(page, study)
        if study["elsewhere"]:
            page.text("In other tests", "heading")
            page.bullets(study["elsewhere"])
        page.link("The full report", f"{study['name']}/{STUDY_REPORT}")
    page.section("Audit")
    page.link("Where each number came from", DAG_REPORT)
    terms_section(page)
    return page
