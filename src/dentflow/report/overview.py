"""A study's first screen, which the index repeats: what was asked, the answer, and its threats."""

from typing import TypedDict

from dentflow.report.page import Page

_NO_ALARM = "No alarm was raised about swapped labels, shortcuts or too few patients."
_ANSWERS = {"yes": "Yes.", "no": "No.", "unclear": "These data cannot tell."}


class Summary(TypedDict):
    """What the pages and the terminal say of a study. It is stored as JSON."""

    name: str
    subtitle: str
    synthetic: bool
    question: str
    answer: str  # a verdict's
    opening: str
    alarms: list[str]
    limits: list[str]
    elsewhere: list[str]  # how it did in the other protocols
    terms: list[str]


def overview(page: Page, summary: Summary) -> None:
    page.text("What was asked", "heading")
    page.text(summary["question"])
    page.text("The answer", "heading")
    page.text(f"{_ANSWERS[summary['answer']]} {summary['opening']}", "lead")
    page.text("What threatens it", "heading")
    for alarm in summary["alarms"]:
        page.text(alarm, "alarm")
    calm = [] if summary["alarms"] else [_NO_ALARM]
    page.bullets([*calm, *summary["limits"]])
    page.terms += summary["terms"]
