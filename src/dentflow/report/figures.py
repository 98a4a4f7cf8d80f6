"""Figures of predictions and metrics."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dentflow.evaluation.confusion import confusion, ratio
from dentflow.evaluation.headline import validation_score
from dentflow.report.canvas import COLOURS, GREY, canvas, wrapped
from dentflow.targets.target import Target

ON_THE_DIAGONAL = (
    "points on the dashed line mean that a stated probability can be taken at its word"
)
_RELIABILITY_BINS = 8


def forest(names: list[str], scores: pd.DataFrame, axis: str, reference: float) -> Figure:
    """Estimates with their intervals, against a dashed reference line."""
    figure, (axes,) = canvas(7.5, 0.9 + 0.36 * len(names))
    places = np.arange(len(names))
    axes.hlines(places, scores["low"], scores["high"], color=COLOURS[0], linewidth=2)
    axes.plot(scores["estimate"], places, "o", color=COLOURS[0])
    axes.axvline(reference, color=GREY, linestyle="--", linewidth=1)
    axes.set_yticks(places, [wrapped(name, 50) for name in names])
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=axis)
    return figure


def confusion_matrix(predictions: pd.DataFrame, target: Target) -> Figure:
    count = len(target.classes)
    truth, called = (target.encoded(predictions[column]) for column in ("label", "predicted"))
    matrix = confusion(truth, called, count) / predictions["seed"].nunique()
    shares = ratio(matrix, matrix.sum(axis=1, keepdims=True))
    figure, (axes,) = canvas(2 + 0.85 * count, 1.2 + 0.7 * count)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), share in np.ndenumerate(shares):
        text = "–" if np.isnan(share) else f"{share:.0%}\n({matrix[row, column]:.0f})"
        axes.text(column, row, text, ha="center", va="center", color="w" if share > 0.55 else "k")
    names = [wrapped(name, 12) for name in target.classes]
    axes.set_xticks(range(count), names)
    axes.set_yticks(range(count), names)
    axes.set(xlabel="The model's call", ylabel=f"True {target.group_noun[0]}")
    return figure


def curves(cases: dict[str, tuple[np.ndarray, np.ndarray]]) -> Figure:
    """ROC, precision-recall and reliability, for each named (is positive, probability)."""
    figure, (roc, precision, reliability) = canvas(9.2, 3.6, columns=3)
    for name, (truth, probability) in cases.items():
        order = np.argsort(-probability)
        last_of_ties = np.r_[np.diff(probability[order]) != 0, True]
        true, false = (np.cumsum(side[order])[last_of_ties] for side in (truth, ~truth))
        recall = ratio(true, true[-1])
        roc.plot(np.r_[0, ratio(false, false[-1])], np.r_[0, recall], label=wrapped(name, 40))
        precision.step(recall, true / (true + false), where="pre")
        bins = np.array_split(order, min(_RELIABILITY_BINS, len(order)))
        reliability.plot(*([side[b].mean() for b in bins] for side in (probability, truth)), ".-")
    for axes in (roc, reliability):
        axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1)
    roc.set(title="ROC", xlabel="1 − specificity", ylabel="Sensitivity")
    precision.set(title="Precision and recall", xlabel="Recall", ylabel="Precision")
    reliability.set(title="Reliability", xlabel="Stated probability", ylabel="Observed share")
    for axes in (roc, precision, reliability):
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    figure.legend(loc="outside lower center", ncols=min(4, len(cases)))
    return figure


def learning_curves(history: pd.DataFrame, score_name: str) -> Figure:
    titles = {
        "train_loss": "Training loss",
        "validation_loss": "Validation loss",
        validation_score(history): f"Validation {score_name}",
    }
    figure, panels = canvas(9.2, 2.8, columns=3)
    for axes, (column, title) in zip(panels, titles.items(), strict=True):
        for _, run in history.groupby(["fold", "seed"]):
            (line,) = axes.plot(run["epoch"], run[column], linewidth=1)
            kept = run[run["kept"]]
            axes.plot(kept["epoch"], kept[column], "o", color=line.get_color())
        axes.set(title=title, xlabel="Epoch")
        axes.locator_params(axis="x", integer=True)
    return figure
