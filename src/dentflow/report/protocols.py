"""The sections on the cross-centre and hold-out protocols."""

from typing import Any

import pandas as pd

from dentflow.evaluation.bootstrap import t_interval
from dentflow.evaluation.metrics import METRIC_NAMES, OVERALL
from dentflow.report.page import Page
from dentflow.report.performance import comparison_table, score_table
from dentflow.report.results import StudyResults
from dentflow.report.words import cases, interval


def centers_section(page: Page, results: StudyResults) -> None:
    if "cross_center" not in results.study.protocols:
        return
    metric, arm = results.target.primary_metric, results.lead["arm"]
    where = {"protocol": "cross_center", "metric": metric, "class": OVERALL, "arm": arm}
    scores = results.rows("metrics", headline=True, **where)
    rows = []
    for score in scores[~scores["scope"].isin(["pooled", "mean"])].to_dict("records"):
        center = score["scope"]
        method = {part: score[part] for part in ("model", "variant")}
        seeds = results.rows("run_metrics", fold=center, **method, **where)["estimate"].to_numpy()
        row = {"Tested at": center, "Model": results.name(score)}
        row[METRIC_NAMES[metric]] = interval(score)
        row["Mean over seeds (t-interval)"] = interval(t_interval(seeds))
        for gap in results.rows("gaps", arm=arm, center=center).to_dict("records"):
            row[f"Gap, {gap['patients']} patients"] = interval(gap)
        rows.append(row)
    page.section("Across centres")
    page.text(
        "Here the model learned from the other centres only. The gap is the cross-validation score "
        "minus this one: above zero, the model lost by moving. Given on the same patients, it is "
        "not distorted by one centre's cases being harder."
    )
    page.table("centers", pd.DataFrame(rows), "Each centre, with 95% intervals.")


def holdout_section(page: Page, results: StudyResults, **where: Any) -> None:
    if "holdout" not in results.study.protocols:
        return
    others = pd.DataFrame(results.other_looks["holdout"])
    page.section("Hold-out")
    page.text(
        f"{cases(results.predictions('holdout'))} were set aside first and kept out of everything "
        f"above. Times that patients of this hold-out have been scored so far: {len(others) + 1}."
    )
    if len(others):
        page.text(
            "Patients of this hold-out were also scored with other settings or in another split. "
            "If that guided any choice, these scores are no longer an independent test.",
            "alarm",
        )
        page.table("looks", others.rename(columns=str.capitalize), "The other looks", folded=True)
    page.table("holdout", score_table(results, "holdout", **where), "Scores on the hold-out.")
    comparison_table(page, results, "holdout")
