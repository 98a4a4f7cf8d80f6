"""The section that sets people beside the model."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from dentflow.evaluation.flat_folds import level_flat_folds
from dentflow.evaluation.readers import MATCHED
from dentflow.evaluation.readings import SCORES
from dentflow.report.canvas import COLOURS, GREY, canvas, wrapped
from dentflow.report.page import Page
from dentflow.report.results import StudyResults
from dentflow.report.words import PROTOCOL_NAMES, interval, number

_MOST_GRADES_NAMED = 10


def readers_section(page: Page, results: StudyResults) -> None:
    if (differences := results.table("readers")).empty:
        return
    page.section("Readers")
    page.text(
        "Each reader is compared with the model on the cases that both saw. The result holds for "
        "these readers, not for readers in general. A reader who helped to set the labels, or knew "
        "them, looks better than they are."
    )
    page.bullets(results.said("beats_reader"))
    page.table(
        "readers",
        pd.DataFrame(_difference(results, row) for row in differences.to_dict("records")),
        f"The model less each reader, paired by patient, with {results.level} intervals.",
    )
    read = results.reader_rows("predictions")
    protocol = read["protocol"].iloc[0]
    if results.target.has_final_threshold and results.predictions(protocol)["label"].nunique() > 1:
        page.figure(
            "readers",
            _on_the_curve(results, protocol, read[read["protocol"] == protocol]),
            f"{PROTOCOL_NAMES[protocol]}: the model's ROC curve, with each reader on the cases "
            "that they read. A reader above the curve did better. One who gave scores has a point "
            "for each score from which a case could be called.",
        )
    agreement = [
        {
            "Test": PROTOCOL_NAMES[row["protocol"]],
            "Reader": row["reader"],
            "With": row["other_reader"] or "the model",
            "Cases": f"{row['cases']:,.0f}",
            "Measure": row["measure"],
            "Value": interval(row),
        }
        for row in results.table("agreement").to_dict("records")
    ]
    caption = f"How far they agree, whether right or wrong, with {results.level} intervals."
    page.table("agreement", pd.DataFrame(agreement), caption)


def _difference(results: StudyResults, row: dict) -> dict[str, str]:
    is_matched = row["metric"] == MATCHED
    title = (
        "Sensitivity at the reader's specificity" if is_matched else results.title(row["metric"])
    )
    decimals = 3 if is_matched else results.decimals(row["metric"])
    return {
        "Test": PROTOCOL_NAMES[row["protocol"]],
        "Reader": row["reader"],
        "Cases": f"{row['cases']:,.0f}",
        "Metric": title,
        "The model": number(row["of_model"], decimals),
        "The reader": number(row["of_reader"], decimals),
        "Difference": interval(row, decimals),
    }


def _on_the_curve(results: StudyResults, protocol: str, read: pd.DataFrame) -> Figure:
    target, risk = results.target, results.target.score_columns[1]
    figure, (axes,) = canvas(6.4, 4.2)
    model = level_flat_folds(
        results.predictions(protocol).drop_duplicates(["fold", "sample_id"]), target
    )
    false, true, _ = roc_curve(target.encoded(model["label"]), model[risk])
    axes.plot(false, true, color=COLOURS[0], label=wrapped(results.name(results.lead), 24))
    axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1)
    for place, (name, rows) in enumerate(read.groupby("model")):
        truth, colour = target.encoded(rows["label"]), COLOURS[1 + place % (len(COLOURS) - 1)]
        if not np.ptp(truth):
            continue
        if rows["variant"].iloc[0] != SCORES:
            called = target.encoded(rows["predicted"])
            point = called[truth == 0].mean(), called[truth == 1].mean()
            axes.plot(*point, "D", color=colour, label=wrapped(name, 24))
            continue
        false, true, cuts = (
            each[1:-1] for each in roc_curve(truth, rows[risk], drop_intermediate=False)
        )
        is_scale = len(cuts) < _MOST_GRADES_NAMED
        axes.plot(false, true, "o" if is_scale else ".", color=colour, label=wrapped(name, 24))
        words = rows.groupby(risk)["reading"].first()
        for cut, x, y in zip(cuts, false, true, strict=True) if is_scale else ():
            axes.annotate(
                f"≥ {words[cut]}", (x, y), (5, -9), textcoords="offset points", fontsize=8
            )
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel="1 − specificity", ylabel="Sensitivity")
    figure.legend(loc="outside right upper")
    return figure
