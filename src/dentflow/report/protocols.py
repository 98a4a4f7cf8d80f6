"""The sections on the cross-centre and hold-out protocols."""

from typing import Any

import pandas as pd

from dentflow.evaluation.gaps import MEAN
from dentflow.evaluation.intervals import t_interval
from dentflow.evaluation.metrics import OVERALL, metric_of, spoken_name
from dentflow.evaluation.predictions import METHOD
from dentflow.report.page import Page
from dentflow.report.performance import comparison_table, score_table
from dentflow.report.results import StudyResults
from dentflow.report.views.kinds import view_of
from dentflow.report.words import cases, interval


def centers_section(page: Page, results: StudyResults) -> None:
    if "cross_center" not in results.study.protocols:
        return
    verdicts = results.rows("verdicts", question="centre_gap").to_dict("records")
    page.section("Across centres")
    page.text(
        "Here the model learned from the other centres only, and so from fewer patients. Whether a "
        "centre is harder is judged against a control that learned from equally many."
    )
    findings = [verdict["sentence"] for verdict in verdicts]
    if results.protocol != "cross_center":  # or else the report opens with it
        findings += results.said("beats_plain", protocol="cross_center")
    page.bullets(findings)
    scores = [_center_scores(results, row) for row in verdicts if row["center"] != MEAN]
    page.table("centers", pd.DataFrame(scores), f"Each centre, with {results.level} intervals.")
    page.table(
        "center_gaps",
        pd.DataFrame([_center_gaps(results, row) for row in verdicts]),
        f"How much worse the {spoken_name(results.target, results.target.primary_metric)} was at "
        "each centre. A gap to cross-validation only describes, since that learned from more "
        "patients.",
    )


def _center_scores(results: StudyResults, verdict: dict[str, Any]) -> dict[str, str]:
    metric, center = results.target.primary_metric, verdict["center"]
    where = {"protocol": "cross_center"} | {part: verdict[part] for part in METHOD}
    runs = results.rows("run_metrics", fold=center, metric=metric, **where, **{"class": OVERALL})
    bounds = metric_of(results.target, metric).bounds(len(results.target.classes))
    seeds = t_interval(runs["estimate"].to_numpy(), results.study.interval_level, bounds)
    row = {"Tested at": center, "Model": results.name(verdict)}
    for title, (name, *label) in view_of(results).center_scores().items():
        score = results.score(name, *label, scope=center, **where)
        row[title] = interval(score) if label else results.cell(score, name)
    if len(runs) > 1:
        row[f"{results.title(metric)} over seeds (t-interval)"] = results.cell(seeds, metric)
    return row


def _center_gaps(results: StudyResults, verdict: dict[str, Any]) -> dict[str, str]:
    metric, center = results.target.primary_metric, verdict["center"]
    row = {
        "Tested at": "Mean" if center == MEAN else center,
        "Against the control": results.cell(verdict, metric),
    }
    for gap in results.rows("gaps", arm=results.lead["arm"], center=center).to_dict("records"):
        row[f"Gap to cross-validation, {gap['patients']} patients"] = results.cell(gap, metric)
    return row


def holdout_section(page: Page, results: StudyResults, **where: Any) -> None:
    if "holdout" not in results.study.protocols:
        return
    others = pd.DataFrame(results.other_looks["holdout"])
    page.section("Hold-out")
    page.text(
        f"{cases(results.predictions('holdout'))} were set aside, and kept out of this run's other "
        "protocols."
    )
    (sentence,) = results.said("holdout_independent")
    page.text(sentence, "alarm" if len(others) else "paragraph")
    page.table("holdout", score_table(results, "holdout", **where), "Scores on the hold-out.")
    comparison_table(page, results, "holdout")
    if len(others):
        page.table("looks", others.rename(columns=str.capitalize), "The other looks", folded=True)
