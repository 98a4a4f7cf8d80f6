"""How columns were made, filled in and classified, for a methods section."""

from collections.abc import Iterable

from dentflow.cohort.feature_columns import clinical_columns, radiomic_columns
from dentflow.common.results import stored_settings
from dentflow.common.words import counted, listed
from dentflow.radiomics.recipe import Recipe
from dentflow.report.methods import Topics
from dentflow.report.results import StudyResults

_LEARNER_NAMES = {
    "random_forest": "a random forest",
    "xgboost": "XGBoost",
    "logistic_regression": "a logistic regression",
    "svm": "a support vector machine",
}


def feature_topics(results: StudyResults) -> Topics:
    """Of the cohort's own table of features."""
    count = radiomic_columns(results.table("features")).shape[1]
    if not (stored := stored_settings(results.tables["features"])):
        return {"count": f"The data came as a table of {counted(count, 'feature', 'features')}."}
    recipe = Recipe(**stored)
    regions = f" of {listed(recipe.regions)}" if any(recipe.regions) else ""
    return {
        "count": f"The drawn masks{regions} gave {count:,} radiomic features.",
        "extraction": f"They were {extraction_in_words(recipe)}.",
    }


def extraction_in_words(recipe: Recipe) -> str:
    engine = (
        "PyRadiomics" if recipe.engine == "pyradiomics" else "dentflow, to PyRadiomics' definitions"
    )
    grid = (
        f", at a voxel size of {' × '.join(f'{s:g}' for s in recipe.spacing)} mm"
        if recipe.spacing
        else ""
    )
    sections = {"setting": "settings", "imageType": "images", "featureClass": "classes"}
    given = [
        f"{title}: {', '.join(map(_setting, section.items()))}"
        for name, title in sections.items()
        if (section := recipe.parameters.get(name))
    ]
    return f"computed by {engine}{grid} ({'; '.join(given)}; otherwise the defaults)"


def _setting(item: tuple[str, object]) -> str:
    return item[0] if item[1] in (None, {}, []) else f"{item[0]} {item[1]}"


def clinical_in_words(results: StudyResults) -> str:
    columns = results.cohort.clinical_columns
    return f"The clinical {'columns were' if len(columns) > 1 else 'column was'} {listed(columns)}."


def blanks_in_words(results: StudyResults) -> str:
    """Of the cohort's radiomic and clinical columns."""
    columns = clinical_columns(results.samples)
    if "features" in results.tables:
        columns = columns.join(radiomic_columns(results.table("features")))
    blank = columns.isna()
    if not blank.any(axis=None):
        return "No value was missing."
    gappy = columns.loc[:, blank.any()]
    numeric = gappy.select_dtypes("number").shape[1]
    fills = ["median"] * bool(numeric) + ["commonest category"] * (numeric < gappy.shape[1])
    return (
        f"Values were missing in {counted(gappy.shape[1], 'column', 'columns')}, for "
        f"{counted(blank.any(axis=1).sum(), 'case', 'cases')}. A blank took the training cases' "
        f"{' or '.join(fills)}."
    )


def classifiers_in_words(results: StudyResults, learners: Iterable[str], tuned_on: str) -> str:
    """A grid of one point is a setting, and no tuning."""
    grids = {name: results.study.grid_of(name) for name in learners}

    def described(name: str) -> str:
        tried = [
            f"{key.replace('_', ' ')} {' or '.join(str(value or 'unlimited') for value in values)}"
            for key, values in grids[name].items()
        ]
        return f"{_LEARNER_NAMES.get(name, name)} ({'; '.join(tried)})"

    verb = "classifiers were" if len(grids) > 1 else "classifier was"
    text = f"The {verb} {listed(map(described, grids))}."
    if any(len(values) > 1 for grid in grids.values() for values in grid.values()):
        return f"{text} Among those settings, each fit took the one with the best AUC {tuned_on}."
    return f"{text} These settings were fixed."


def has_shap_values(results: StudyResults) -> bool:
    return "shap" in results.tables and not results.table("shap").empty
