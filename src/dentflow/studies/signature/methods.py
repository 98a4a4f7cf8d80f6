"""What a `signature` study did, for a methods section."""

import pandas as pd

from dentflow.arms.arm import Arm
from dentflow.report.column_methods import (
    blanks_in_words,
    classifiers_in_words,
    clinical_in_words,
    feature_topics,
    has_shap_values,
)
from dentflow.report.methods import Topics, fold_cases, in_some, span
from dentflow.report.results import StudyResults
from dentflow.studies.signature.sections import is_by_class

_FOLD = ["protocol", "fold"]


def signature_topics(results: StudyResults, arms: list[Arm]) -> Topics:
    topics, selection = feature_topics(results), _of_tested_folds(results, "selection")
    if results.cohort.clinical_columns:
        topics["clinical"] = (
            f"{clinical_in_words(results)} What radiomics add to a clinical model was tested with "
            "a logistic regression on both sides."
        )
    topics["missing"] = blanks_in_words(results)
    if least := results.study.selection.min_icc:
        dropped = (~(selection["icc"] >= least)).groupby([selection[key] for key in _FOLD]).sum()
        topics["reliability"] = (
            f"Features needed an ICC(2,1) of {least:g} over masks grown, shrunk and shifted by a "
            f"voxel; {span(dropped)} in each fold fell short."
        )
    topics["reduction"] = _selection(results, selection)
    tuning = results.table("tuning")
    if not tuning["inputs"].any():
        return topics | {
            "classifiers": "So each fold's model had no input, and gave all its cases the same "
            "prediction."
        }
    learners = tuning.loc[tuning["inputs"] > 0, "model"].unique()
    topics |= {
        "imbalance": _oversampling(results),
        "classifiers": classifiers_in_words(results, learners, "in its inner folds"),
        **arms[0].describe(results.target),
    }
    if has_shap_values(results):
        topics["explanation"] = "SHAP values explained the predictions."
    return topics


def _of_tested_folds(results: StudyResults, name: str) -> pd.DataFrame:
    table = results.table(name)
    return table[table["protocol"].isin(results.study.protocols)]


def _selection(results: StudyResults, selection: pd.DataFrame) -> str:
    if selection.empty:
        return "No feature varied, so none was selected."
    settings = results.study.selection
    folds = selection.assign(entered=selection["lasso_frequency"] > settings.min_frequency)
    counts = folds.groupby(_FOLD)[["entered", "selected"]].sum()
    text = (
        f"In each of {settings.bootstraps:,} patient bootstraps of a fold's training part, "
        f"features with a Spearman correlation over {settings.max_correlation:g} with a stronger "
        "one were dropped, and a logistic LASSO was fitted with the penalty of least "
        f"{settings.lasso_folds}-fold deviance."
    )
    if is_by_class(results):
        text += " Selection ran for each class against the rest, and the sets were joined."
    if not counts["entered"].any():
        return (
            f"{text} No feature was chosen in over {settings.min_frequency:.0%} of the bootstraps, "
            "so the signature was empty in every fold."
        )
    text += (
        f" The features chosen in over {settings.min_frequency:.0%} ({span(counts['entered'])} in "
        f"a fold) entered {settings.bootstraps:,} bootstraps of stepwise regression by AIC. "
        f"{_final_sets(results)} Signatures had {span(counts['selected'])} "
        f"{'feature' if counts['selected'].max() == 1 else 'features'}."
    )
    if empty := int((counts["selected"] == 0).sum()):
        text += f" The signature was empty in {in_some(empty, len(counts), 'fold')}."
    return text


def _final_sets(results: StudyResults) -> str:
    sets = _of_tested_folds(results, "selection_sets")
    selections = sets.assign(size=sets["features"].map(len)).groupby([*_FOLD, "class_index"])
    # Where no feature entered, the empty set leads without any regression having run.
    leads = selections["clear_lead"].any()[selections["size"].max() > 0]
    noun = "selection" if is_by_class(results) else "fold"
    majority = "the features that it chose in over half"
    if not leads.any():
        return f"None of its sets clearly led (sign test), so {majority} were taken."
    where = in_some(leads.sum(), len(leads), noun)
    text = f"Its commonest set clearly led (sign test) in {where} in which it chose any feature"
    return (
        f"{text}, and was taken."
        if leads.all()
        else (f"{text}, and was taken; the rest took {majority}.")
    )


def _oversampling(results: StudyResults) -> str:
    """As `Preparation.oversampled` goes, by each fit's inputs and its classes' sizes."""
    if not results.study.smote:
        return "Classes were not rebalanced."
    sizes = fold_cases(results, "train").groupby([*_FOLD, "label"]).size().groupby(_FOLD)
    fits = results.table("tuning").join(sizes.agg(["min", "max"]), on=_FOLD)
    uneven = fits["min"] < fits["max"]
    if not uneven.any():
        return "The classes were even in every training part, so no case was added to one."
    interpolated = uneven & (fits["inputs"] > 0)
    outcomes = {
        "SMOTE evened the training classes": interpolated.sum(),
        "the classes were even already": (~uneven).sum(),
        "there was no feature to interpolate": (uneven & ~interpolated).sum(),
    }
    said = (f"{what} in {in_some(n, len(fits), 'fit')}" for what, n in outcomes.items() if n)
    return f"After selection, {'; '.join(said)}."
