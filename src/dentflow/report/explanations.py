"""What drove a model, from the SHAP values of its test cases."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dentflow.common.paths import slug
from dentflow.report.canvas import GREY, canvas, wrapped
from dentflow.report.page import Page
from dentflow.report.results import StudyResults
from dentflow.report.words import feature_in_words, is_embedding

_SUMMARY_FEATURES, _DEPENDENCE_FEATURES = 15, 3
_MOST_DOTS = 1000  # more only hide each other, and make the PDF slow to write and to open


def importances(results: StudyResults, model: str) -> pd.Series:
    """Each feature's mean push, the largest first. Sums of features have no value, and are none."""
    rows = results.rows("shap", model=model).dropna(subset="value")
    pushes = rows["shap"].abs().groupby(rows["feature"]).sum() / rows["sample_id"].nunique()
    return pushes.sort_values(ascending=False, kind="stable")


def shap_section(page: Page, results: StudyResults, model: str, alarms: Sequence[str] = ()) -> None:
    if "shap" not in results.tables:
        return
    if (rows := results.rows("shap", model=model).dropna(subset="value")).empty:  # no sums
        return
    names = list(importances(results, model).index[:_SUMMARY_FEATURES])
    toward = results.target.shap_class_in_words
    unit = rows["unit"].iloc[0]
    is_lead = model == results.lead["model"]
    page.section("What drove the predictions" + ("" if is_lead else f" of {model}"))
    for alarm in alarms:
        page.text(alarm, "alarm")
    if any(map(is_embedding, names)):
        page.text(
            "A learned image feature is one of the numbers that the network reduces an image to. "
            "It has no clinical meaning of its own, and each fold has its own network."
        )
    page.figure(
        "shap_summary" if is_lead else f"shap_summary_{slug(model)}",
        _summary(rows, names, unit),
        "A dot is a test case, explained by its own fold's model. To the right, the feature "
        f"pushed toward {toward}. A feature appears only for the folds that used it, and with at "
        f"most {_MOST_DOTS:,} random cases.",
    )
    if not is_lead:
        return
    page.figure(
        "shap_dependence",
        _dependence(rows, names[:_DEPENDENCE_FEATURES]),
        "How the push changes with the leading features' values, with a colour for each fold.",
    )
    first = rows[rows["fold"] == rows["fold"].iloc[0]]
    values = first.pivot(index="sample_id", columns="feature", values="value")
    if min(values.shape) > 2:
        labels = results.samples.set_index("sample_id")["label"]
        page.figure(
            "scatter",
            _scatter(values, results.target.group_names(labels)),
            "One fold's test cases, on the two main directions of the features that its model "
            "used.",
        )


def _summary(rows: pd.DataFrame, names: list[str], unit: str) -> Figure:
    figure, (axes,) = canvas(9.2, 1 + 0.32 * max(4, len(names)))
    random = np.random.default_rng(0)
    for place, name in enumerate(names):
        part = rows[rows["feature"] == name]
        part = part.sample(min(len(part), _MOST_DOTS), random_state=0)
        height = place + random.uniform(-0.3, 0.3, len(part))
        ranks = part["value"].rank(pct=True)
        dots = axes.scatter(part["shap"], height, 7, ranks, cmap="coolwarm", vmin=0, vmax=1)
        dots.set_rasterized(True)  # a PDF takes milliseconds for each dot that has its own colour
    axes.set_yticks(
        range(len(names)), [wrapped(feature_in_words(n), 70) for n in names], fontsize=8
    )
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=f"SHAP value ({unit})")
    figure.colorbar(dots, label="The feature's value", ticks=[0, 1]).set_ticklabels(["low", "high"])
    return figure


def _dependence(rows: pd.DataFrame, names: list[str]) -> Figure:
    figure, panels = canvas(3.06 * len(names), 2.9, columns=len(names))
    for axes, name in zip(panels, names, strict=True):
        for _, part in rows.groupby("fold"):
            part = part[part["feature"] == name]
            axes.scatter(part["value"], part["shap"], 7)
        axes.set_xlabel(wrapped(feature_in_words(name), 36), fontsize=8)
    panels[0].set_ylabel("SHAP value")
    return figure


def _scatter(values: pd.DataFrame, labels: pd.Series) -> Figure:
    standardised = ((values - values.mean()) / values.std()).replace([np.inf, -np.inf], 0).fillna(0)
    directions, lengths, _ = np.linalg.svd(standardised, full_matrices=False)
    places = pd.DataFrame(directions[:, :2] * lengths[:2], values.index)
    figure, (axes,) = canvas(5.5, 3.6)
    if len(several := places[labels[places.index].isna()]):
        axes.scatter(several[0], several[1], 10, color=GREY, label="several")
    for label, part in places.groupby(labels):
        axes.scatter(part[0], part[1], 10, label=wrapped(label, 20))
    axes.set(xlabel="First principal component", ylabel="Second")
    figure.legend(loc="outside right upper")
    return figure
