"""The section with the Rad-score's formula, its odds ratios and its nomogram."""

import math

import numpy as np
import pandas as pd

from dentflow.common.words import listed, rounded
from dentflow.report.methods import Topics
from dentflow.report.page import Page
from dentflow.report.results import StudyResults
from dentflow.studies.signature.nomogram import nomogram
from dentflow.studies.signature.rad_score import FinalCases, RadScore

_NAMES = ("Rad-score", "Combined score")
_MOST_ROUNDING = 1e-4  # that a printed number may add to a score
_MOST_SCALES = 50  # a longer nomogram fits no page


def rad_score_section(
    page: Page, results: StudyResults, cases: FinalCases, fitted: list[RadScore]
) -> None:
    page.section("The Rad-score")
    if len(cases.classes) > 2:
        page.text(
            f"A Rad-score tells two classes apart, and this study has {len(cases.classes)}. Name "
            "one as `positive` to get a formula, odds ratios, a nomogram and the LASSO path."
        )
        return
    if not fitted:
        page.text("The signature is empty, so there is no Rad-score, odds ratio or nomogram.")
        return
    scores, positive = dict(zip(_NAMES, fitted, strict=False)), cases.classes[1]
    page.text(
        f"The Rad-score is the log-odds of “{positive}” from a logistic regression on the "
        f"signature, fitted without SMOTE to the {len(cases.labels):,} cases of the final fit"
        + (", which leaves out the hold-out." if "holdout" in results.study.protocols else ".")
        + (" The combined score fits the clinical columns with it." if len(scores) > 1 else "")
        + " A score's probability is 1 / (1 + exp(−score)). It assumes that "
        f"{cases.labels.mean():.0%} of cases are “{positive}”, as here."
    )
    page.text(_relation_to_the_headline(results, len(scores)))
    for name, score in scores.items():
        page.text(_formula(name, score))
        for remark in _remarks(name, score):
            page.text(remark, "alarm")
    page.table(
        "rad_score",
        _coefficients(scores),
        "To get a score, multiply each raw value by its coefficient, and add these to the "
        "intercept."
        + (" A category counts 1 if the case has it, and else 0." * _has_categories(fitted[-1]))
        + " The last column gives what a blank counts as.",
    )
    _odds_ratios(page, results, cases, scores)
    name, fullest = list(scores.items())[-1]
    if len(fullest.terms) > _MOST_SCALES:
        page.text(f"With {len(fullest.terms)} terms, a nomogram would be too long to draw.")
        return
    page.figure(
        "nomogram",
        nomogram(fullest, name, positive),
        f"The {_in_sentence(name)} as a nomogram. Find each raw value on its scale, read its "
        "points straight above, and add them up. The score and the probability are straight below "
        "that total. For a value or a total beyond its scale, use the formula.",
    )


def rad_score_topics(cases: FinalCases, fitted: list[RadScore]) -> Topics:
    if not fitted:
        return {}
    text = (
        "Apart from the classifiers, a logistic regression on the final signature gave the "
        f"Rad-score{', and one with the clinical columns a combined score' * (len(fitted) > 1)}; "
        f"{'these were' if len(fitted) > 1 else 'it was'} fitted to the final fit's patients "
        "without SMOTE, and not tested."
    )
    if penalised := [_in_sentence(n) for n, s in zip(_NAMES, fitted, strict=False) if s.separated]:
        text += f" Because of separation, the {listed(penalised)} had a ridge penalty (C = 1)."
    if len(penalised) < len(fitted):
        text += f" Odds ratios had {_intervals(cases)}, and are optimistic after selection."
    return {"rad_score": text}


def _relation_to_the_headline(results: StudyResults, formulas: int) -> str:
    text = (
        f"The headline model, {results.name(results.lead)}, is another model, and it is the one "
        "that is saved. No AUC, curve, threshold or SHAP value in this report belongs to "
        f"{'these formulas' if formulas > 1 else 'this formula'}, which no test patient has tried."
    )
    nearest = {
        name: results.name(method)
        for name, arm in zip(_NAMES[:formulas], ("radiomics", "fusion"), strict=False)
        for method in results.methods(results.protocol, model="logistic_regression", arm=arm)
    }
    if not nearest:
        return f"{text} For the nearest estimate, add logistic_regression to `classifiers`."
    pairs = listed(f"{method} for the {_in_sentence(name)}" for name, method in nearest.items())
    return (
        f"{text} The nearest tested model is {pairs}. Such a model selects anew in each fold, and "
        f"differs by {'SMOTE, ' * results.study.smote}its own ridge penalty and calibration."
    )


def _formula(name: str, score: RadScore) -> str:
    intercept, *coefficients = _printed_coefficients(score)
    products = (
        f" {'-' if text.startswith('-') else '+'} {text.lstrip('-')} × [{term}]"
        for text, term in zip(coefficients, score.terms, strict=True)
    )
    return f"{name} = {intercept}{''.join(products)}"


def _remarks(name: str, score: RadScore) -> list[str]:
    remarks = []
    if score.separated:
        remarks.append(
            f"The {_in_sentence(name)}'s terms separate the classes perfectly, in all cases or in "
            "some, such as those of a rare category. An ordinary fit then has infinite "
            "coefficients. So this one has a ridge penalty and no odds ratios, and its "
            "probabilities depend on that penalty."
        )
    if redundant := list(np.compress(score.redundant, score.terms)):
        remarks.append(
            f"In the {_in_sentence(name)}, the coefficient is set to 0 where a term follows from "
            f"the earlier ones: {listed(redundant)}."
        )
    return remarks


def _coefficients(scores: dict[str, RadScore]) -> pd.DataFrame:
    """The combined score's terms begin with the Rad-score's."""
    fullest = list(scores.values())[-1]
    columns = {"Term": ["Intercept", *fullest.terms]}
    columns |= {name: _printed_coefficients(score) for name, score in scores.items()}
    steepest = (
        pd.concat([pd.Series(s.coefficients) for s in scores.values()], axis=1).abs().max(axis=1)
    )
    medians = [_printed(*pair) for pair in zip(fullest.preparation.fill, steepest, strict=False)]
    columns["A blank is"] = ["–", *medians, *["0"] * (len(fullest.terms) - len(medians))]
    return pd.DataFrame({name: pd.Series(cells) for name, cells in columns.items()}).fillna("–")


def _printed_coefficients(score: RadScore) -> list[str]:
    largest = np.abs(score.values).max(axis=0)
    return [_printed(score.intercept, 1), *map(_printed, score.coefficients, largest)]


def _printed(value: float, factor: float) -> str:
    """With the digits that its product with `factor` needs, in a form that a spreadsheet reads."""
    needed = math.log10(max(abs(value * factor) / _MOST_ROUNDING, 1))
    return f"{value:z.{max(4, math.ceil(needed) + 1)}g}"


def _odds_ratios(
    page: Page, results: StudyResults, cases: FinalCases, scores: dict[str, RadScore]
) -> None:
    finite = {name: score for name, score in scores.items() if not score.separated}
    if not finite:
        return
    ratios = {name: score.odds_ratios(results.interval_level) for name, score in finite.items()}
    fullest, steps = list(finite.values())[-1], list(ratios.values())[-1]["step"]
    preparation = fullest.preparation
    per = [f"+{_short(steps[name])}" for name in preparation.numeric]
    per += [f"against {first}" for first, *others in preparation.levels.values() for _ in others]
    table = pd.DataFrame({"Term": fullest.terms, "Change": per}, steps.index)
    for name, rows in ratios.items():
        cells = rows.dropna().map(_short)
        table[name] = cells["estimate"] + "\n(" + cells["low"] + " to " + cells["high"] + ")"
    page.table(
        "odds_ratios",
        table.fillna("–").reset_index(drop=True),
        f"Odds ratios of “{cases.classes[1]}” for a rise of one standard deviation"
        + (", or for a category against the commonest" * _has_categories(fullest))
        + f", with the score's other terms held fixed, and {results.level} {_intervals(cases)}. "
        "They are optimistic: the features were selected on these same patients, so expect "
        "ratios nearer to 1 in new ones. The intervals ignore that selection, and are too narrow.",
    )


def _intervals(cases: FinalCases) -> str:
    return "Wald intervals" + " from standard errors clustered by patient" * cases.repeats_patients


def _has_categories(score: RadScore) -> bool:
    return bool(score.preparation.levels)


def _short(value: float) -> str:
    return rounded(value) if 1e-4 < value < 1e6 else f"{value:.3g}"


def _in_sentence(name: str) -> str:
    return name.replace("Combined", "combined")
