"""The workflow's checks, before any training: all problems at once, or what is to come."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from dentflow.cohort.ingest import Ingested, ingest_cohort
from dentflow.cohort.label_checks import negative_classes
from dentflow.cohort.labels import study_labels
from dentflow.common.errors import InputError
from dentflow.common.paths import ASSIGNMENTS, COHORT
from dentflow.config.networks import Model
from dentflow.config.root import Config
from dentflow.phantoms.cohorts import WRITERS
from dentflow.pipeline.runs import network_runs, scored_runs
from dentflow.splits.assignments import Assignments
from dentflow.splits.leakage import check_no_leakage
from dentflow.splits.protocols import SplitSettings, make_splits


def check_config(config: Config, threads: int) -> str:
    """Decoded images are kept for the run, but no split is stored."""
    lines, problems, cohorts = [], [], {}
    for name in dict.fromkeys(study.cohort for study in config.studies.values()):
        try:
            cohorts[name] = _ingest(config, name, threads)
            lines += _describe_cohort(name, cohorts[name])
        except InputError as error:
            problems.append(f"cohort {name!r}: {error}")
    for name, study in config.studies.items():
        problems += [
            f"study {name!r}: {fault}"
            for model in getattr(study, "models", [])
            for fault in _faults(model)
        ]
        try:
            if study.cohort in cohorts:
                lines += _describe_study(config, name, cohorts[study.cohort].samples)
        except InputError as error:
            problems.append(f"study {name!r}: {error}")
    if problems:
        raise InputError("\n".join(problems))
    return "\n".join([*lines, "No problems found."])


def _ingest(config: Config, name: str, threads: int) -> Ingested:
    cohort, needs = config.cohorts[name], config.needs_of(name)
    if cohort.source:
        return ingest_cohort(
            cohort, cohort.source, config.output / COHORT.format(cohort=name), *needs, threads
        )
    assert cohort.phantoms
    with tempfile.TemporaryDirectory() as folder:
        manifest = WRITERS[cohort.phantoms.kind](
            Path(folder), cohort.phantoms.patients, cohort.phantoms.seed
        )
        return ingest_cohort(cohort, manifest, Path(folder), *needs, threads)


def _faults(model: Model) -> Iterator[str]:
    from dentflow.cnn.backbone import name_problems  # torch takes seconds to import

    yield from name_problems(model.name)
    if model.weights and not model.weights.is_file():
        yield f"{model.weights} does not exist"


def _counts(values: pd.Series) -> str:
    return ", ".join(
        f"{name} {count}" for name, count in values.value_counts().sort_index().items()
    )


def _describe_cohort(name: str, cohort: Ingested) -> list[str]:
    samples = cohort.samples
    return [
        f"Cohort {name}: {len(samples)} cases, {samples['patient_id'].nunique()} patients, "
        f"{samples['group'].nunique()} independent groups",
        f"  classes: {_counts(samples['label'])}",
        f"  centres: {_counts(samples['center'][samples['center'] != '']) or 'not given'}",
        *(f"  note: {note}" for note in cohort.notes),
    ]


def _describe_study(config: Config, name: str, samples: pd.DataFrame) -> list[str]:
    study = config.studies[name]
    sides = [f"  {line}" for line in negative_classes(samples["label"], study.positive)]
    samples = samples.assign(label=study_labels(samples["label"], study.positive)[0])
    stored = Assignments.load(config.output / ASSIGNMENTS.format(study=name, resplit=study.resplit))
    splits, notes = make_splits(samples, SplitSettings(**study.split_settings(config.seed)), stored)
    check_no_leakage(splits, samples)
    folds = splits.groupby("protocol", sort=False)["fold"].unique().to_dict()
    jobs = {
        "networks to train": len(network_runs(study, folds, config.seed)),
        "selections": sum(map(len, folds.values())) * (study.kind == "signature"),
        "scoring jobs": len(scored_runs(study, folds, config.seed)),
    }
    return [
        f"Study {name} ({study.kind})",
        *sides,
        f"  folds: {', '.join(f'{protocol} {len(own)}' for protocol, own in folds.items())}",
        "  jobs of a full run: "
        f"{', '.join(f'{count} {what}' for what, count in jobs.items() if count)}",
        *(f"  note: {note}" for note in notes),
    ]
