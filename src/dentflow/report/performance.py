"""The sections on how well the models did, which all kinds of study share."""

from typing import Any

import pandas as pd

from dentflow.evaluation.bootstrap import t_interval
from dentflow.evaluation.metrics import OVERALL
from dentflow.report.figures import confusion_matrix, curves, forest
from dentflow.report.page import Page
from dentflow.report.results import StudyResults
from dentflow.report.words import METRIC_NAMES, cases, interval, number, p_value, sentence_interval

_MULTICLASS = ["macro_f1", "mcc", "balanced_accuracy", "macro_pr_auc", "accuracy", "auc", "brier"]
_BINARY = ["auc", "sensitivity", "specificity", "precision", "f1", "accuracy", "mcc", "brier"]
_PER_CLASS = ["precision", "recall", "f1", "pr_auc", "auc"]


def plain_result(results: StudyResults) -> str:
    """The lead's result in a few sentences."""
    task, metric = results.task, results.task.primary_metric
    opening = f"On {cases(results.predictions())} it had never seen, {results.name(results.lead)} "
    if task.binary:
        found, cleared = (results.score(m)["estimate"] for m in ("sensitivity", "specificity"))
        opening += (
            f"found {found:.0%} of “{task.classes[1]}” and cleared {cleared:.0%} of the rest."
        )
    else:
        opening += f"named the right class in {results.score('accuracy')['estimate']:.0%}."
    score, floor = results.score(metric), results.baseline(metric)
    verdict = "clearly better than" if score["low"] > floor["high"] else "not clearly better than"
    return (
        f"{opening} Its {METRIC_NAMES[metric]} was {sentence_interval(score)}, where 1 is perfect. "
        f"That is {verdict} always guessing the commonest class, which scores "
        f"{number(floor['estimate'], 2)}."
    )


def score_table(results: StudyResults, protocol: str, **where: Any) -> pd.DataFrame:
    metrics = _BINARY if results.task.binary else _MULTICLASS
    rows = [
        {"Model": results.name(method) + " ★" * (method == results.lead)}
        | {
            METRIC_NAMES[metric]: interval(results.score(metric, protocol=protocol, **method))
            for metric in metrics
        }
        for method in results.methods(protocol, **where)
    ]
    floor = {METRIC_NAMES[m]: number(results.baseline(m, protocol)["estimate"]) for m in metrics}
    return pd.DataFrame([*rows, {"Model": "Always the commonest class"} | floor])


def scores_section(page: Page, results: StudyResults, **where: Any) -> None:
    metric, methods = results.task.primary_metric, results.methods(results.protocol, **where)
    page.section("Scores")
    page.table(
        "scores",
        score_table(results, results.protocol, **where),
        "Scores over all test patients together, with 95% intervals. "
        "★ marks the headline, which was named before any test.",
    )
    if len(methods) > 1:
        scores = pd.DataFrame([results.score(metric, **method) for method in methods])
        floor = results.baseline(metric)["estimate"]
        page.figure(
            "scores",
            forest([results.name(m) for m in methods], scores, METRIC_NAMES[metric], floor),
            "Scores with 95% intervals. The dashed line is always guessing the commonest class.",
        )
    comparison_table(page, results, results.protocol)
    folds = results.predictions()["fold"].unique()
    rows = [
        {"Model": results.name(method)}
        | {f"Fold {f}": number(results.score(metric, scope=f, **method)["estimate"]) for f in folds}
        | {"Mean (95% t-interval)": interval(results.score(metric, scope="mean", **method))}
        for method in methods
    ]
    page.table("by_fold", pd.DataFrame(rows), f"{METRIC_NAMES[metric]} in each fold", folded=True)


def comparison_table(page: Page, results: StudyResults, protocol: str) -> None:
    metric = METRIC_NAMES[results.task.primary_metric]
    rows = [
        {
            "Model": results.name(row),
            "Against": results.name(row, "other_"),
            f"Difference in {metric}": interval(row),
            "p (Holm)": p_value(row["p_holm"]),
            "Verdict": verdict(row),
        }
        for row in results.rows("comparisons", protocol=protocol).to_dict("records")
    ]
    if rows:
        caption = "Paired comparisons on the same patients, corrected for their number."
        page.table(f"comparisons_{protocol}", pd.DataFrame(rows), caption)


def verdict(comparison: Any) -> str:
    if comparison["p_holm"] >= 0.05:
        return "no clear difference"
    return "better" if comparison["estimate"] > 0 else "worse"


def classes_section(page: Page, results: StudyResults) -> None:
    task, rows = results.task, results.predictions()
    table = [
        {"Class": label, "Cases": f"{results.score('support', label)['estimate']:.0f}"}
        | {METRIC_NAMES[metric]: interval(results.score(metric, label)) for metric in _PER_CLASS}
        for label in task.classes
    ]
    page.section("Class by class")
    page.table("per_class", pd.DataFrame(table), f"{results.name(results.lead)}, by class.")
    page.figure(
        "confusion",
        confusion_matrix(rows, task),
        "What each true class was called. Each row adds up to 100%; counts are in brackets.",
    )
    rows = rows[rows["seed"] == rows["seed"].iloc[0]]
    shown = task.classes[1:] if task.binary else task.classes
    page.figure(
        "curves",
        curves({c: ((rows["label"] == c).to_numpy(), rows[f"p_{c}"].to_numpy()) for c in shown}),
        "Each class against the rest (first seed). On the right, points on the dashed line mean "
        "that a stated probability can be taken at its word.",
    )


def centers_section(page: Page, results: StudyResults) -> None:
    if "cross_center" not in results.settings["protocols"]:
        return
    metric, arm = results.task.primary_metric, results.lead["arm"]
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
    if "holdout" not in results.settings["protocols"]:
        return
    looks = pd.DataFrame(results.looks, columns=["time", "model", "seed"])
    page.section("Hold-out")
    page.text(
        f"{cases(results.predictions('holdout'))} were set aside first and kept out of everything "
        f"above. Times that this study has scored its hold-out so far: {len(looks)}."
    )
    if looks.duplicated(["model", "seed"]).any():
        page.text(
            "A model was scored on the hold-out more than once. If settings were changed in "
            "between, these scores are no longer an independent test.",
            "alarm",
        )
    page.table("holdout", score_table(results, "holdout", **where), "Scores on the hold-out.")
    comparison_table(page, results, "holdout")
    page.table("looks", looks.rename(columns=str.capitalize), "Each look", folded=True)
