"""The sections on whether the result holds for other patients, and their methods."""

from typing import Any

from dentflow.report.checks import subgroups_section
from dentflow.report.methods import Topics
from dentflow.report.page import Page
from dentflow.report.protocols import centers_section, holdout_section
from dentflow.report.results import StudyResults


def robustness_sections(page: Page, results: StudyResults, **shown: Any) -> None:
    centers_section(page, results)
    holdout_section(page, results, **shown)
    subgroups_section(page, results)


def robustness_topics(results: StudyResults) -> Topics:
    topics = {}
    if "control_predictions" in results.tables:
        topics["control"] = (
            "Each centre's score was compared with that of a control trained on equally many "
            "patients of all centres."
        )
    return topics
