"""The sections on how well the models did, which all kinds of study share."""

from typing import Any

import numpy as np
import pandas as pd

from dentflow.common.methods import PLAIN
from dentflow.evaluation.decision import standardised_net_benefit
from dentflow.evaluation.flat_folds import level_flat_folds
from dentflow.evaluation.metrics import (
    METRIC_NAMES,
    OVERALL_METRICS,
    REPORTED_BY_CLASS,
    reported_metrics,
)
from dentflow.evaluation.predictions import METHOD
from dentflow.report.canvas import GREY, canvas, wrapped
from dentflow.report.figures import confusion_matrix, curves, forest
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
    metrics = {name: OVERALL_METRICS[name].title for name in reported_metrics(results.target)}
    rows = [
        {"Model": results.name(method) + (" ★" if method == results.lead else "")}
        | {
            title: interval(results.score(metric, protocol=protocol, **method))
            for metric, title in metrics.items()
        }
        for method in scored_methods(results, protocol, **where)
    ]
    chance = {
        title: results.score(metric, protocol=protocol)["chance"]
        for metric, title in metrics.items()
    }
    shuffled = {title: "" if np.isnan(value) else number(value) for title, value in chance.items()}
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
            forest([results.name(m) for m in methods], scores, METRIC_NAMES[metric], chance),
            f"Scores with {results.level} intervals. The dashed line is chance.",
        )
    comparison_table(page, results, results.protocol)
    folds = results.predictions()["fold"].unique()
    if len(folds) == 1:
        return
    rows = [
        {"Model": results.name(method), "Metric": METRIC_NAMES[metric]}
        | {f"Fold {f}": number(results.score(metric, scope=f, **method)["estimate"]) for f in folds}
        | {
            f"Mean ({results.level} t-interval)": interval(
                results.score(metric, scope="mean", **method)
            )
        }
        for method in methods
        for metric in results.target.key_metrics
    ]
    page.table("by_fold", pd.DataFrame(rows), "Scores in each fold", folded=True)


def comparison_table(page: Page, results: Results, protocol: str) -> None:
    metric = METRIC_NAMES[results.target.primary_metric]
    rows = [
        {
            "Model": results.name(row),
            "Against": results.name(row, "other_"),
            f"Difference in {metric}": interval(row),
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


def classes_section(page: Page, results: Results) -> None:
    target, rows = results.target, results.predictions()
    table = [
        {"Class": label, "Cases": f"{results.score('support', label)['estimate']:.0f}"}
        | {
            METRIC_NAMES[metric]: interval(results.score(metric, label))
            for metric in REPORTED_BY_CLASS
        }
        for label in target.classes
    ]
    page.section("Class by class")
    page.table("per_class", pd.DataFrame(table), f"{results.name(results.lead)}, by class.")
    page.figure(
        "confusion",
        confusion_matrix(rows, target),
        "What each true class was called. Each row adds up to 100%; counts are in brackets.",
    )
    calibration = [
        {"Class": label}
        | {METRIC_NAMES[name]: interval(results.score(name, label)) for name in CALIBRATION_METRICS}
        for label in target.drawn_classes
    ]
    page.table(
        "calibration", pd.DataFrame(calibration), "How well the probabilities are calibrated."
    )
    rows = curve_rows(results)
    drawn = target.drawn_classes
    page.figure(
        "curves",
        curves({c: ((rows["label"] == c).to_numpy(), rows[f"p_{c}"].to_numpy()) for c in drawn}),
        "Each class against the rest (first seed). On the right, points on the dashed line mean "
        "that a stated probability can be taken at its word.",
    )


def decision_section(page: Page, results: Results, methods: list[dict[str, str]]) -> None:
    if len(results.target.drawn_classes) > 1:
        return
    (positive,), thresholds = results.target.drawn_classes, np.linspace(0.01, 0.99, 99)
    figure, (axes,) = canvas(7.5, 3.8)
    for method in methods:
        rows = curve_rows(results, **method)
        truth = (rows["label"] == positive).to_numpy()
        if not truth.any():
            return
        benefit = standardised_net_benefit(truth, rows[f"p_{positive}"].to_numpy(), thresholds)
        axes.plot(thresholds, benefit, label=wrapped(results.name(method), 32))
    rows = results.predictions()
    truth = (rows["label"] == positive).to_numpy()
    everyone = standardised_net_benefit(truth, np.ones(len(truth)), thresholds)
    axes.plot(thresholds, everyone, color=GREY, linestyle="--", label="Treat all")
    axes.axhline(0, color=GREY, linewidth=1, label="Treat none")
    axes.set(
        xlim=(0, 1),
        ylim=(-0.1, 1.02),
        xlabel="Risk at which one would act",
        ylabel="Standardised net benefit",
    )
    figure.legend(loc="outside right upper", fontsize=8)
    page.section("Decision curves")
    page.figure(
        "decision_curves",
        figure,
        "A model is of use at the risks where its line lies above both grey ones. "
        "This holds for patients with the same share of the outcome as these.",
    )
