"""The workflow's checks, before any training: all problems at once, or what is to come."""

from collections import Counter

import pandas as pd

from dentflow.cells.label_checks import negative_classes
from dentflow.common.paths import PREVIEW
from dentflow.common.words import rounded
from dentflow.evaluation.metrics import spoken_name
from dentflow.evaluation.precision import expected_interval
from dentflow.jobs.plan import CohortPlan
from dentflow.pipeline.config import Config
from dentflow.pipeline.project import Project
from dentflow.pipeline.studies import StudyPlan
from dentflow.splits.leakage import check_no_leakage


def check_config(config: Config, threads: int) -> str:
    """What it reads is kept for the run, but no split is stored."""
    project = Project(config)
    project.read_cohorts(threads)
    project.problems += [
        f"study {name!r}: {problem}"
        for name, study in config.studies.items()
        for source in study.sources(name, config.cohorts[study.cohort])
        for problem in source.problems()
    ]
    project.complete()
    lines = []
    for name, cohort in project.cohorts.items():
        has_classes = any(each.names_classes for each in config.labellings_of(name))
        lines += _describe_cohort(cohort, has_classes)
    for planned in project.studies.values():
        check_no_leakage(planned.splits, planned.cohort.samples)
        lines += _describe_study(planned)
    return "\n".join([*lines, "No problems found."])


def _counts(values: pd.Series) -> str:
    counts = values.value_counts().sort_index()
    return ", ".join(f"{name} {count}" for name, count in counts.items())


def _describe_cohort(cohort: CohortPlan, has_classes: bool) -> list[str]:
    samples, preview = cohort.samples, []
    if "radiograph" in samples:
        preview = [
            f"  cut from {samples['radiograph'].nunique()} radiographs; check the boxes and their "
            f"names in {cohort.plan.root / cohort.caches / PREVIEW}"
        ]
    return [
        f"Cohort {cohort.name}: {len(samples)} cases, {samples['patient_id'].nunique()} patients, "
        f"{samples['group'].nunique()} independent groups",
        *([f"  classes: {_counts(samples['label'])}"] if has_classes else []),
        *preview,
        f"  centres: {_counts(samples['center'][samples['center'] != '']) or 'not given'}",
        *(f"  note: {note}" for note in cohort.facts["notes"]),
    ]


def _precision(planned: StudyPlan) -> str:
    target, level = planned.target, planned.study.interval_level
    tested = planned.splits.query("protocol == @planned.study.protocols[0] and role == 'test'")
    score, reach = expected_interval(target.labelled(planned.cohort.samples), tested, target, level)
    return (
        f"precision: if the {spoken_name(target, target.primary_metric)} is {rounded(score, 2)}, "
        f"its {level:.0%} interval will reach about {rounded(reach, 2)} either way; four times the "
        "patients would halve that"
    )


def _describe_study(planned: StudyPlan) -> list[str]:
    folds = Counter(protocol for protocol, _ in planned.fits.folds)
    steps = planned.plan.ancestry([step.record for _, step in planned.fits.fits.values()])
    rules = Counter(step.job.rule for step in steps)
    jobs = {
        "networks to train": rules["train"] + rules["fine_tune"],
        "selections": rules["select"],
        "scoring jobs": len(planned.fits.fits),
    }
    labels, target = planned.cohort.samples["label"], planned.target
    sides = negative_classes(labels, planned.study.positive)
    if planned.study.target:
        sides = [f"{target.kind} target: {target.counts_in_words(target.labels(labels))}"]
    return [
        f"Study {planned.name} ({planned.study.kind})",
        *(f"  {line}" for line in sides),
        f"  folds: {', '.join(f'{protocol} {count}' for protocol, count in folds.items())}",
        f"  {_precision(planned)}",
        *(f"  {each.in_words}" for each in planned.external),
        f"  jobs of a full run: {', '.join(f'{n} {what}' for what, n in jobs.items() if n)}",
        *(f"  note: {note}" for note in planned.notes),
    ]
