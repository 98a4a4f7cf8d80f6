"""The registry of views, by the `scoring` that a target names."""

from dentflow.report.results import Results
from dentflow.report.views.classes import ClassesView
from dentflow.report.views.findings import FindingsView
from dentflow.report.views.grades import GradesView
from dentflow.report.views.numbers import NumbersView
from dentflow.report.views.view import View

_VIEWS: dict[str, type[View]] = {
    "classes": ClassesView,
    "grades": GradesView,
    "numbers": NumbersView,
    "findings": FindingsView,
}


def view_of(results: Results) -> View:
    return _VIEWS[results.target.scoring](results)
