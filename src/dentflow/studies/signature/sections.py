"""The sections of a `signature` study."""

import pandas as pd

from dentflow.common.paths import OVERLAYS_FOLDER
from dentflow.report.figures import curves
from dentflow.report.page import Case, Page, data_address
from dentflow.report.performance import curve_rows
from dentflow.report.results import StudyResults
from dentflow.report.views.classes import ClassesView
from dentflow.report.words import number
from dentflow.selection.stability import nogueira_index

_ROWS_SHOWN, _SETS_SHOWN, _SETS_OF_A_CLASS = 15, 10, 3
_OVERLAYS_SHOWN = 3


def classifiers_section(page: Page, results: StudyResults) -> None:
    classes = ClassesView(results).drawn
    if len(results.study.classifiers) < 2 or len(classes) > 1:
        return
    (positive,), drawn = classes, {}
    for name in results.study.classifiers:
        rows = curve_rows(results, model=name)
        drawn[name] = (rows["label"] == positive).to_numpy(), rows[f"p_{positive}"].to_numpy()
    caption = (
        f"Each classifier on the {results.lead['arm']} arm, for “{positive}” against the rest."
    )
    page.figure("classifier_curves", curves(drawn), caption)


def selection_section(page: Page, results: StudyResults) -> None:
    final, folds = (results.rows("selection", protocol=p) for p in ("final", results.protocol))
    chosen = [list(fold.loc[fold["selected"], "feature"]) for _, fold in folds.groupby("fold")]
    stability = nogueira_index(chosen, max(1, folds["feature"].nunique()))
    page.section("The signature")
    page.text(
        f"Each fold selected on its own training patients, and kept "
        f"{', '.join(str(len(names)) for names in chosen)} of {len(final)} features. The "
        "stability of that choice "
        f"(Nogueira's index) is {number(stability, 2)}, where 1 is identical and 0 is "
        "as if by chance; folds share training patients, which flatters it. The tables show the "
        "selection on all patients outside the hold-out, which the saved model uses."
    )
    if not final["selected"].any():
        page.text(
            "No feature was chosen steadily enough: these data hold no stable signature.", "alarm"
        )
    if least := results.study.selection.min_icc:
        kept = (final["icc"] >= least).sum()
        page.text(
            f"{kept} features had an ICC of {least:g} or more under a changed mask, and went on."
        )
    entered = final["lasso_frequency"] > results.study.selection.min_frequency
    top = final[final["lasso_frequency"] > 0].nlargest(
        max(_ROWS_SHOWN, entered.sum()), "lasso_frequency"
    )
    frequencies = {
        "Feature": top["feature"],
        "Stage 1 (LASSO)": top["lasso_frequency"].map("{:.1%}".format),
        "Stage 2 (stepwise)": top["stepwise_frequency"].map("{:.1%}".format).where(entered, "–"),
        "In the signature": top["selected"].map({True: "yes", False: "no"}),
        "Folds that kept it": [
            f"{sum(f in names for names in chosen)} of {len(chosen)}" for f in top["feature"]
        ],
    }
    page.table(
        "feature_frequencies",
        pd.DataFrame(frequencies),
        "How often the bootstraps chose the leading features"
        + (", for the class that chose each most often." if is_by_class(results) else "."),
    )
    sets = results.table("selection_sets")
    if len(sets) and len(sets := sets[sets["protocol"] == "final"]):
        _sets_table(page, results, sets)


def is_by_class(results: StudyResults) -> bool:
    return len(results.target.classes) > 2


def _sets_table(page: Page, results: StudyResults, sets: pd.DataFrame) -> None:
    table = pd.DataFrame(
        {
            "Bootstraps": sets["count"],
            "Features": [", ".join(names) or "none" for names in sets["features"]],
        }
    )
    rule = "The first clearly leads, and is the signature."
    if not sets["clear_lead"].any():
        rule = "None clearly leads, so the features chosen in over half of stage 2 are."
    if is_by_class(results):
        table.insert(0, "Class", [results.target.classes[index] for index in sets["class_index"]])
        table["Clearly leads"] = sets["clear_lead"].map({True: "yes", False: ""})
        table = table.groupby("Class").head(_SETS_OF_A_CLASS)
        rule = "Each class adds a set that clearly leads, or else the features chosen in over half."
    else:
        table = table.head(_SETS_SHOWN)
    page.table("set_frequencies", table, f"Stage 2's commonest sets. {rule}")


def overlays_section(page: Page, results: StudyResults) -> None:
    if "case" not in results.samples:
        return
    shown = results.samples.sample(min(_OVERLAYS_SHOWN, len(results.samples)), random_state=0)
    folder = results.caches / OVERLAYS_FOLDER
    page.section("Masks")
    page.text(
        f"Some cases, picked at random, with their regions outlined. Every case has such a picture "
        f"in {folder}, named by the “case” column of samples.parquet."
    )
    page.cases(
        Case(
            row.sample_id,
            row.label,
            [data_address((folder / f"{row.case}.jpg").read_bytes(), "jpeg")],
        )
        for row in shown.itertuples()
    )
