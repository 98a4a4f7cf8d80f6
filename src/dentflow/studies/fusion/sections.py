"""The sections of a `fusion` study."""

from dataclasses import replace

import pandas as pd

from dentflow.arms.features import DRAWN
from dentflow.arms.permutation import OBSERVED, permutation_p
from dentflow.common.layout import UNRELIABLE
from dentflow.common.paths import slug
from dentflow.evaluation.names import ARM_NAMES
from dentflow.report.canvas import COLOURS, GREY, canvas
from dentflow.report.explanations import importances
from dentflow.report.figures import confusion_matrix
from dentflow.report.gallery import (
    class_lines,
    gallery,
    mean_maps,
    pick_cases,
    read_maps,
    with_confidence,
    with_image_facts,
)
from dentflow.report.networks import network_pixels
from dentflow.report.page import Page
from dentflow.report.results import StudyResults
from dentflow.report.study_cases import StudyCases
from dentflow.report.views.calls import calls_of
from dentflow.report.words import interval, number, p_value, probability

_OUTCOMES = {
    "ok": "Usable",
    "flat": "Flat map",
    "too_small": "Too small",
    "on_border": "On the border",
}


def drawn_methods(results: StudyResults) -> list[dict[str, str]]:
    """The first backbone's, with radiomics from drawn masks."""
    methods = results.methods(results.protocol, model=results.lead["model"])
    return [method for method in methods if DRAWN in method["variant"].split("+")]


def arms_section(page: Page, results: StudyResults) -> None:
    metric, methods = results.target.primary_metric, results.methods(results.protocol)
    headlines = [method[1:] for method in results.study.headlines]
    by_model: dict[str, dict[str, str]] = {}
    for method in methods:
        if (method["arm"], method["variant"]) in headlines:
            row = by_model.setdefault(method["model"], {"Model": method["model"]})
            row[ARM_NAMES.get(method["arm"], method["arm"])] = interval(
                results.score(metric, **method)
            )
    for method in drawn_methods(results):
        name = f"{method['model']}, with drawn masks"
        row = by_model.setdefault(name, {"Model": name})
        row[ARM_NAMES.get(method["arm"], method["arm"])] = interval(results.score(metric, **method))
    page.section("Backbones and variants")
    caption = f"{results.title(metric)} of each arm, in its headline variant."
    page.table("arms", pd.DataFrame(by_model.values()).fillna(""), caption)
    everything = [
        {key.capitalize(): value for key, value in method.items()}
        | {results.title(m): interval(results.score(m, **method)) for m in (metric, "accuracy")}
        for method in methods
    ]
    page.text("The best of many variants is partly luck.")
    page.table("variants", pd.DataFrame(everything), "Every variant", folded=True)
    tests = [
        {
            "Protocol": row["protocol"],
            "Model": results.name(row),
            "Against": row["other_variant"],
            "Difference": interval(row),
            "Paired t (Holm)": p_value(row["p_t_holm"]),
            "Wilcoxon (Holm)": p_value(row["p_wilcoxon_holm"]),
            "McNemar": p_value(row["p_mcnemar"]),
        }
        for family in ("reduction", "tta")
        for row in results.rows("comparisons", family=family).to_dict("records")
    ]
    if tests:
        page.text(
            "Whether reduction and TTA help is among the comparisons above. These tests "
            "only describe: Wilcoxon on five folds cannot go below 0.0625, and McNemar ignores "
            "patients."
        )
        page.table(
            "paired_tests", pd.DataFrame(tests), "Reduction and TTA, each against none", folded=True
        )


def masks_section(page: Page, results: StudyResults) -> None:
    parts = [
        pd.read_parquet(path, columns=["sample_id", "diagnostics_outcome"]).merge(tested)
        for path, tested in results.lead_files("masks")
    ]
    rows = pd.concat(parts).merge(results.samples[["sample_id", "label"]])
    counts = pd.crosstab(
        rows["diagnostics_outcome"].replace(_OUTCOMES).rename("Mask"), rows["label"]
    )
    filled = "zeros" if results.study.masks.zero_fill else "missing values"
    page.table(
        "masks",
        counts.reset_index(),
        f"The check of the test cases' Grad-CAM masks. An unreliable one gives {filled} and a "
        "flag.",
    )
    for question in ("beats_unchecked", "beats_gradcam_masks"):
        page.bullets(results.said(question, protocol=results.protocol))


def mask_alarms(results: StudyResults, model: str) -> list[str]:
    pushes = importances(results, model)
    # An ensemble's features start with the name of their network.
    if pushes.empty or not pushes.iloc[0] or not pushes.index[0].endswith(UNRELIABLE):
        return []
    return [
        f"The strongest feature of {results.name(results.lead | {'model': model})} is whether the "
        f"Grad-CAM mask failed its check ({UNRELIABLE}). That describes the network's map, not the "
        "anatomy: it is no finding, and any gain may come from it rather than from radiomics."
    ]


def ensembles_section(page: Page, results: StudyResults) -> None:
    target = results.target
    for title, members in results.study.members_for(results.protocol).items():
        if len(members) == 1:
            continue
        rows, name = results.predictions(model=title), slug(title)
        maps = mean_maps([read_maps(results, member) for member in members])
        page.section(f"The ensemble {title}")
        page.figure(
            f"confusion_{name}",
            confusion_matrix(rows, target),
            f"What {title} called each true class. Counts are in brackets.",
        )
        page.figure(
            f"gradcam_{name}",
            gallery(
                class_lines(with_image_facts(rows, results.samples), target.classes),
                maps,
                network_pixels(results),
                results.name(results.lead | {"model": title}),
            ),
            f"The calls of {title} on test cases, over the mean of its networks' Grad-CAM maps for "
            "the class that was called. The maps are the networks', not the classifier's.",
            photo=True,
        )


def cases_section(page: Page, cases: StudyCases) -> None:
    """A few that are always in view, as on paper."""
    results, shown = cases.results, []
    rows = cases.rows[cases.rows["protocol"] == results.protocol]
    outputs = calls_of(results.target).mapped_outputs(rows)
    for label, of_class in with_confidence(rows, results.target.classes).groupby("label"):
        for kind, picked in pick_cases(of_class).items():
            for index, case in picked.head(0 if kind == "Random" else 1).iterrows():
                about = results.target.classes[outputs[index]]
                text = f"{kind}. Truly “{label}”, called “{case['predicted']}”. "
                text += f"Probability of “{about}”: {probability(case[f'p_{about}'])}."
                shown.append(replace(cases.details(index), title=case["sample_id"], text=text))
    page.section("Single cases")
    page.text(
        f"The calls and the SHAP values are those of {results.name(results.lead)}. The maps are "
        "its network's, which may have called a case otherwise."
    )
    page.cases(shown)


def permutation_section(page: Page, results: StudyResults) -> None:
    if not results.study.permutations:
        return
    table = results.table("permutations")
    true = table["permutation"] == OBSERVED
    observed = table.loc[true, "auc"].item()
    figure, (axes,) = canvas(6, 2.6)
    axes.hist(table.loc[~true, "auc"], bins=20, color=GREY, label="Shuffled labels")
    axes.axvline(observed, color=COLOURS[1], label="True labels")
    axes.set(xlabel="AUC", ylabel="Permutations")
    figure.legend(loc="outside upper center", ncols=2)
    page.section("Permutation test")
    page.figure(
        "permutations",
        figure,
        "A fixed, cheap pipeline (the 100 best fusion features and a ridge classifier) reached an "
        f"AUC of {number(observed)}: p {p_value(permutation_p(table), '= ')} over {(~true).sum()} "
        "permutations among patients. The networks were not retrained, so the test is conditional "
        "on them.",
    )
