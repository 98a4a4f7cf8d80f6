"""The sections on how well the models did, which all kinds of study share."""

from typing import Any

import numpy as np
import pandas as pd

from dentflow.common.methods import PLAIN
from dentflow.evaluation.flat_folds import level_flat_folds
from dentflow.evaluation.metrics import direction, reported_metrics, spoken_name
from dentflow.evaluation.predictions import METHOD
from dentflow.report.figures import forest
from dentflow.report.page import Page
from dentflow.report.results import Results
from dentflow.report.words import interval, number, p_value
from dentflow.targets.calibration import CALIBRATION_METRICS

_COMPARISONS_UNFOLDED = 12
_ANSWERS = {"yes": "better", "no": "worse", "unclear": "unclear"}


def scored_methods(results: Results, protocol: str, **where: Any) -> list[dict[str, str]]:
    """Those that are asked for, and the baseline."""
    methods = results.methods(protocol, **where)
    plain = results.methods(protocol, **dict(zip(METHOD, PLAIN, strict=True)))
    return [*methods, *(method for method in plain if method not in methods)]


def score_table(results: Results, protocol: str, **where: Any) -> pd.DataFrame:
    metrics = {name: results.title(name) for name in reported_metrics(results.target)}
    rows = [
        {"Model": results.name(method) + (" ★" if method == results.lead else "")}
        | {
            title: results.cell(results.score(metric, protocol=protocol, **method), metric)
            for metric, title in metrics.items()
        }
        for method in scored_methods(results, protocol, **where)
    ]
    chance = {metric: results.score(metric, protocol=protocol)["chance"] for metric in metrics}
    shuffled = {
        metrics[metric]: "" if np.isnan(value) else number(value, results.decimals(metric))
        for metric, value in chance.items()
    }
    return pd.DataFrame(
        [*rows, {"Model": "Chance: the headline's predictions, shuffled"} | shuffled]
    )


def scores_section(page: Page, results: Results, **where: Any) -> None:
    metric = results.target.primary_metric
    methods = scored_methods(results, results.protocol, **where)
    page.section("Scores")
    page.table(
        "scores",
        score_table(results, results.protocol, **where),
        f"Scores over all test patients, with {results.level} intervals. ★ marks the headline.",
    )
    if len(methods) > 1:
        scores = pd.DataFrame([results.score(metric, **method) for method in methods])
        chance = results.score(metric)["chance"]
        page.figure(
            "scores",
            forest([results.name(m) for m in methods], scores, results.title(metric), chance),
            f"Scores with {results.level} intervals. The dashed line is chance."
            + (" Lower is better." if direction(results.target) < 0 else ""),
        )
    comparison_table(page, results, results.protocol)
    folds = results.predictions()["fold"].unique()
    if len(folds) == 1:
        return
    rows = [
        {"Model": results.name(method), "Metric": results.title(metric)}
        | {
            f"Fold {f}": number(
                results.score(metric, scope=f, **method)["estimate"], results.decimals(metric)
            )
            for f in folds
        }
        | {
            f"Mean ({results.level} t-interval)": results.cell(
                results.score(metric, scope="mean", **method), metric
            )
        }
        for method in methods
        for metric in results.target.key_metrics
    ]
    page.table("by_fold", pd.DataFrame(rows), "Scores in each fold", folded=True)


def comparison_table(page: Page, results: Results, protocol: str) -> None:
    metric = results.target.primary_metric
    rows = [
        {
            "Model": results.name(row),
            "Against": results.name(row, "other_"),
            f"Difference in {spoken_name(results.target, metric)}": results.cell(row, metric),
            "p (Holm)": p_value(row["p"]),
            "Verdict": _ANSWERS[row["answer"]],
        }
        for row in results.rows("verdicts", protocol=protocol).to_dict("records")
        if row["family"]
    ]
    if rows:
        caption = "Paired comparisons on the same patients, corrected for the number of like ones."
        folded = len(rows) > _COMPARISONS_UNFOLDED
        page.table(f"comparisons_{protocol}", pd.DataFrame(rows), caption, folded)


def curve_rows(results: Results, **method: str) -> pd.DataFrame:
    """The first seed's predictions, as the pooled scores rank them."""
    rows = results.predictions(**method)
    return level_flat_folds(rows[rows["seed"] == rows["seed"].iloc[0]], results.target)


def calibration_table(page: Page, results: Results, classes: list[str]) -> None:
    rows = [
        {results.target.group_noun[0].capitalize(): label}
        | {
            results.title(name, label): interval(results.score(name, label))
            for name in CALIBRATION_METRICS
        }
        for label in classes
    ]
    page.table("calibration", pd.DataFrame(rows), "How well the probabilities are calibrated.")
