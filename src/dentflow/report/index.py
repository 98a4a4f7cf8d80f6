"""The one page over all studies."""

from dentflow.common.paths import REPORT
from dentflow.report.alarms import alarms
from dentflow.report.findings import opening
from dentflow.report.page import Page
from dentflow.report.results import StudyResults
from dentflow.report.words import KIND_NAMES, cases


def index_page(studies: list[StudyResults]) -> Page:
    page = Page("Studies", "The headline of each study", all(own.synthetic for own in studies))
    for results in studies:
        name = results.folder.name
        page.section(name)
        synthetic = " (synthetic)" * results.synthetic
        page.text(
            f"{KIND_NAMES[results.study.kind]} on {cases(results.samples)}{synthetic}", "quiet"
        )
        page.text(opening(results), "lead")
        for alarm in alarms(results):
            page.text(alarm, "alarm")
        page.link("The full report", REPORT.format(study=name))
    return page
