"""The methods, from the settings that really ran. Each topic also answers checklist items."""

from typing import Any

import pandas as pd

from dentflow.cohort.feature_columns import radiomic_columns
from dentflow.common.layout import CROP_MARGIN
from dentflow.common.results import stored_settings
from dentflow.common.words import listed
from dentflow.evaluation.metrics import spoken_name
from dentflow.evaluation.scorer import most_inflation
from dentflow.radiomics.recipe import Recipe
from dentflow.report.page import Page
from dentflow.report.results import StudyResults
from dentflow.report.words import cases

Topics = dict[str, str]


def methods_section(page: Page, results: StudyResults, text: str) -> None:
    page.section("Methods")
    page.text(text)
    jobs = pd.DataFrame(results.provenance["jobs"]).groupby(["rule", "device"])
    costs = jobs.agg(
        jobs=("seconds", "size"), seconds=("seconds", "sum"), peak_mb=("peak_mb", "max")
    )
    table = costs.round().astype(int).reset_index()
    table.columns = ["Step", "Device", "Jobs", "Seconds", "Peak memory (MB)"]
    page.table("jobs", table, "What each step cost; provenance.json has every job", folded=True)


def design_topics(results: StudyResults) -> Topics:
    study, samples = results.study, results.samples
    folds = results.rows("splits", protocol="internal")["fold"].nunique()
    how = f"stratified by {results.target.stratified_by}"
    if (samples["fold"] != "").any():
        how = "as listed in the manifest"
    protocols = {
        "internal": f"{folds}-fold cross-validation, {how}",
        "cross_center": f"testing on each of {samples['center'].nunique()} centres after training "
        "on the others",
        "holdout": f"a hold-out of {study.holdout_fraction:.0%} of patients",
    }
    copies = (
        "identical or altered copies"
        if results.cohort.find_copies and "fingerprint" in samples
        else "identical copies"
    )
    origin = " (synthetic phantoms)" if results.synthetic else ""
    topics = {
        "data": f"We studied {cases(samples)}{origin}, {results.target.in_words}."
        f"{_preparation(results)}",
        "partitions": f"Models were evaluated by {listed(protocols[p] for p in study.protocols)}.",
        "disjoint": f"All splits were by patient, and patients whose data were {copies} counted as "
        f"one ({samples['group'].nunique()} independent groups). Whatever was fitted saw only its "
        "fold's training patients.",
    }
    if len(study.protocols) > 1 or results.protocol != "internal":
        topics["first_protocol"] = "The headline comes from the first of these protocols."
    return topics


def feature_topics(results: StudyResults) -> Topics:
    """Of the cohort's own table of features."""
    count = radiomic_columns(results.table("features")).shape[1]
    topics = {"count": f"There were {count} radiomic features."}
    if stored := stored_settings(results.tables["features"]):
        recipe = Recipe(**stored)
        regions = f" for each of {listed(recipe.regions)}" if any(recipe.regions) else ""
        topics["extraction"] = f"They were {extraction_in_words(recipe)}{regions}."
    return topics


def extraction_in_words(recipe: Recipe) -> str:
    engine = (
        "PyRadiomics" if recipe.engine == "pyradiomics" else "dentflow, to PyRadiomics' definitions"
    )
    grid = (
        f" at a voxel size of {' × '.join(f'{s:g}' for s in recipe.spacing)} mm"
        if recipe.spacing
        else ""
    )
    sections = {"setting": "settings", "imageType": "images", "featureClass": "classes"}
    given = [
        f"{title}: {', '.join(map(_setting, section.items()))}"
        for name, title in sections.items()
        if (section := recipe.parameters.get(name))
    ]
    return f"computed by {engine}{grid} ({'; '.join(given)}; otherwise its defaults)"


def _setting(item: tuple[str, object]) -> str:
    return item[0] if item[1] in (None, {}, []) else f"{item[0]} {item[1]}"


def grids_in_words(study: Any) -> str:
    def described(name: str) -> str:
        tried = [
            f"{key} {' or '.join(str(value or 'unlimited') for value in values)}"
            for key, values in study.grid_of(name).items()
        ]
        return f"{name} ({'; '.join(tried)})"

    return listed(map(described, study.classifiers))


def statistics_topics(results: StudyResults) -> Topics:
    study, metric = results.study, spoken_name(results.target, results.target.primary_metric)
    topics = results.target.method_topics(study.target_sensitivity)
    packages = results.provenance["packages"]
    return topics | {
        "headline": f"The headline model was {results.name(results.lead)}. "
        + results.said("named_in_advance")[0],
        "metrics": f"The primary metric was {metric}, pooled over test folds.",
        "uncertainty": f"Intervals ({results.level}) were Wilson's, for the effective number of "
        f"patients that {study.bootstraps} patient bootstraps gave. In cross-validation the "
        f"variance was multiplied by up to {most_inflation(results.target):g}, for the variation "
        "from training.",
        "comparison": "Chance was the score of shuffled predictions. Models were compared on the "
        "same patients by the same method, with Holm's correction within each family.",
        "software": "The software was "
        f"{listed(f'{name} {version}' for name, version in packages.items())}.",
    }


def _preparation(results: StudyResults) -> str:
    text, samples = "", results.samples
    if "radiograph" in samples:
        text += (
            f" They were cut from {samples['radiograph'].nunique():,} radiographs, each to its box "
            f"with a margin of {CROP_MARGIN:.0%} on every side."
        )
    if merged := {name: parts for name, parts in results.cohort.classes.items() if len(parts) > 1}:
        merges = (f"{name} ({', '.join(parts)})" for name, parts in merged.items())
        text += f" Labels were merged into {listed(merges)}."
    if results.left_out:
        text += f" Another {results.left_out:,} listed cases were left out."
    return text
