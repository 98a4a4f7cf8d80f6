"""The methods, from the records of what ran. Each topic also answers checklist items."""

from collections.abc import Iterable
from functools import cache

import pandas as pd

from dentflow.common.layout import CROP_MARGIN
from dentflow.common.words import counted, listed
from dentflow.evaluation.gaps import MEAN
from dentflow.evaluation.metrics import spoken_name
from dentflow.evaluation.scorer import is_cross_validated, most_inflation
from dentflow.report.page import Page
from dentflow.report.results import StudyResults
from dentflow.report.software import software_in_words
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


def span(counts: Iterable[int]) -> str:
    """A count that may differ from fold to fold."""
    least, *_, most = sorted([*counts] * 2)
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def in_some(count: int, total: int, noun: str) -> str:
    if count == total:
        return {1: f"the one {noun}", 2: f"both {noun}s"}.get(total, f"all {total} {noun}s")
    return f"{count} of {total} {noun}s"


def fold_cases(results: StudyResults, *roles: str) -> pd.DataFrame:
    """The samples with these roles, once for each fold in which they have one."""
    splits = results.table("splits")
    rows = splits[splits["role"].isin(roles) & splits["protocol"].isin(results.study.protocols)]
    return rows.merge(results.samples[["sample_id", "patient_id", "label"]])


@cache
def design_topics(results: StudyResults) -> Topics:
    study, samples = results.study, results.samples
    origin = " (synthetic phantoms)" if results.synthetic else ""
    topics = {
        "data": f"We studied {cases(samples)}{origin}, {results.target.in_words}."
        f"{_preparation(results)}"
    }
    if (centers := samples.loc[samples["center"] != "", "center"].nunique()) > 1:
        topics["centers"] = f"They came from {centers} centres."
    protocols = (_protocol_in_words(results, protocol) for protocol in study.protocols)
    topics["partitions"] = f"Models were evaluated by {listed(protocols)}."
    if len(study.protocols) > 1:
        topics["first_protocol"] = "The headline comes from the first of these protocols."
        if "holdout" in study.protocols:
            topics["first_protocol"] += " The hold-out's patients had no part in any other."
    topics["disjoint"] = _independence(results)
    if len(validation := fold_cases(results, "validation")):
        patients = validation.groupby(["protocol", "fold"])["patient_id"].nunique()
        topics["validation"] = (
            f"Of each fold's training patients, {span(patients)} were set aside for validation."
        )
    return topics


def _protocol_in_words(results: StudyResults, protocol: str) -> str:
    tested = fold_cases(results, "test").query("protocol == @protocol")
    folds = tested["fold"].nunique()
    how = f"stratified by {results.target.stratified_by}"
    if (results.samples["fold"] != "").any():
        how = "with the folds that the data listed"
    return {
        "internal": f"{folds}-fold cross-validation ({how})",
        "cross_center": f"leaving out one centre at a time ({folds} tested)",
        "holdout": f"a hold-out of {tested['patient_id'].nunique():,} patients",
    }[protocol]


def _independence(results: StudyResults) -> str:
    samples, cohort = results.samples, results.cohort
    sentences = ["All splits were by patient."]
    if cohort.each_row_is_a_patient or cohort.each_image_is_a_patient:
        unit = "row" if cohort.is_table else "image"
        sentences.append(f"Each {unit} without a patient ID was taken to be of another patient.")
    altered = cohort.find_copies and "fingerprint" in samples
    copies = "identical or altered copies" if altered else "identical copies"
    if pairs := len(results.table("duplicates")):
        sentences.append(
            f"A search for {copies} found {counted(pairs, 'pair', 'pairs')}. Patients who shared "
            f"a copy counted as one, which left {samples['group'].nunique():,} independent groups."
        )
    else:
        sentences.append(f"A search for {copies} among these cases found none.")
    but = ", except in a probe that leaked on purpose" if "leakage_probe" in results.tables else ""
    return " ".join([*sentences, f"No model was fitted to the patients that tested it{but}."])


@cache
def statistics_topics(results: StudyResults) -> Topics:
    study, target, rows = results.study, results.target, results.predictions()
    pooled = ", pooled over the test folds" if rows["fold"].nunique() > 1 else ""
    if (seeds := rows["seed"].nunique()) > 1:
        pooled += f", and averaged over {seeds} training seeds"
    return (
        target.method_topics(rows, study.target_sensitivity)
        | {
            "headline": f"The headline model was {results.name(results.lead)}. "
            + results.said("named_in_advance")[0],
            "metrics": f"The primary metric was {spoken_name(target, target.primary_metric)}"
            f"{pooled}.",
            "uncertainty": _uncertainty(results),
            "comparison": _comparison(results),
        }
        | _check_topics(results)
        | {"software": software_in_words(results)}
    )


def _uncertainty(results: StudyResults) -> str:
    text = (
        f"Intervals ({results.level}) were Wilson's, for the effective number of patients that "
        f"{results.study.bootstraps:,} patient bootstraps gave."
    )
    protocols = results.table("predictions")[["protocol", "fold"]].groupby("protocol")
    if any(is_cross_validated(rows) for _, rows in protocols):
        text += (
            " Where the test patients of one fold trained another, the variance was multiplied by "
            f"up to {most_inflation(results.target):g}, for the variation from training."
        )
    return text


def _comparison(results: StudyResults) -> str:
    verdicts = results.table("verdicts")
    families = verdicts[verdicts["family"] != ""].groupby(["protocol", "family"]).size()
    centers = results.rows("verdicts", question="centre_gap")["center"] != MEAN
    corrected = (families > 1).any() or centers.sum() > 1
    return (
        "Chance was the score of shuffled predictions. Models were compared by their paired "
        "difference on the same patients, in the same bootstraps"
        + (", with Holm's correction among like comparisons." if corrected else ".")
    )


def _check_topics(results: StudyResults) -> Topics:
    topics = {}
    if len(subgroups := results.table("subgroups")):
        columns = subgroups["by"].replace("center", "centre").unique()
        topics["subgroups"] = f"The headline was also scored by {listed(columns)}."
    if len(shortcuts := results.table("shortcuts")):
        cues = [cue for cue in shortcuts["cue"].unique() if cue != "all together"]
        topics["shortcuts"] = (
            "To find shortcuts, a small random forest predicted the label without the anatomy, "
            f"from {listed(cues)}."
        )
    return topics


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
        text += f" Of the listed cases, {results.left_out:,} had been left out."
    return text
