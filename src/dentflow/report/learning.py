"""The section on whether more patients would help."""

import pandas as pd

from dentflow.report.canvas import GREY, canvas
from dentflow.report.page import Page
from dentflow.report.results import StudyResults


def learning_section(page: Page, results: StudyResults) -> None:
    if (curve := results.table("learning_curve")).empty:
        return
    metric, patients = results.target.primary_metric, curve["patients"]
    figure, (axes,) = canvas(5.5, 3.2)
    axes.fill_between(patients, curve["low"], curve["high"], alpha=0.15, linewidth=0)
    axes.plot(patients, curve["estimate"], "o-")
    axes.axhline(results.score(metric)["chance"], color=GREY, linestyle="--", linewidth=1)
    axes.set(xscale="log", xlabel="Patients to learn from in a fold", ylabel=results.title(metric))
    axes.set_xticks(patients, patients.map("{:,.0f}".format))
    axes.minorticks_off()
    page.section("Learning curve")
    page.bullets(results.said("beats_half_the_patients"))
    page.figure(
        "learning_curve",
        figure,
        f"The whole procedure on fewer training patients, and the same test patients, with "
        f"{results.level} intervals. The dashed line is chance. A curve that is still improving "
        "at its end suggests that more patients would help.",
    )
    rows = [
        {"Patients": f"{row['patients']:,.0f}", results.title(metric): results.cell(row, metric)}
        for row in curve.to_dict("records")
    ]
    page.table("learning_curve", pd.DataFrame(rows), "The points of the learning curve", True)
