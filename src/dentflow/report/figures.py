"""Figures of predictions and metrics."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dentflow.evaluation.confusion import confusion, ratio
from dentflow.evaluation.headline import validation_score
from dentflow.report.canvas import COLOURS, GREY, canvas, wrapped
from dentflow.report.grid import Grid, Place, Selection
from dentflow.report.views.calls import CALL, LABEL
from dentflow.report.words import share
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


def _confusion(predictions: pd.DataFrame, target: Target) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's share of its row, and its text. Counts are means over the seeds."""
    truth, called = (target.encoded(predictions[column]) for column in ("label", "predicted"))
    counts = confusion(truth, called, len(target.classes)) / predictions["seed"].nunique()
    shares = ratio(counts, counts.sum(axis=1, keepdims=True))
    texts = [
        "–" if np.isnan(part) else f"{share(part)}\n({round(count, 1):,g})"
        for part, count in zip(shares.flat, counts.flat, strict=True)
    ]
    return shares, np.array(texts, object).reshape(shares.shape)


def confusion_matrix(predictions: pd.DataFrame, target: Target) -> Figure:
    count, (shares, texts) = len(target.classes), _confusion(predictions, target)
    figure, (axes,) = canvas(2.8 + 0.85 * count, 1.2 + 0.7 * count)
    image = axes.imshow(100 * shares, cmap="Blues", vmin=0, vmax=100, aspect="auto")
    for (row, column), text in np.ndenumerate(texts):
        colour = "w" if shares[row, column] > 0.55 else "k"
        axes.text(column, row, text, ha="center", va="center", color=colour)
    names = [wrapped(name, 12) for name in target.classes]
    axes.set_xticks(range(count), names)
    axes.set_yticks(range(count), names)
    axes.set(xlabel="The model's call", ylabel=f"True {target.group_noun[0]}")
    figure.colorbar(image, label="Share of the row (%)")
    return figure


def confusion_grid(predictions: pd.DataFrame, target: Target, test: Selection) -> Grid:
    """The same as a table, whose cells list their cases among those of the `test`."""
    classes, (shares, texts) = target.classes, _confusion(predictions, target)
    table = pd.DataFrame(np.c_[classes, texts], columns=[f"True {target.group_noun[0]}", *classes])
    selections: dict[Place, Selection] = {
        (row, column + 1): {**test, LABEL: classes[row], CALL: classes[column]}
        for row, column in np.argwhere(shares > 0).tolist()
    }
    shades = {
        (row, column + 1): part for (row, column), part in np.ndenumerate(np.nan_to_num(shares))
    }
    return Grid(table, selections, shades, across="The model's call")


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
