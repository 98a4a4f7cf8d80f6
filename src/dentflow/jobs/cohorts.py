"""The jobs that read, measure and split a cohort."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dentflow.common.layout import Uses
from dentflow.config.cohorts import Cohort, Phantoms
from dentflow.jobs.job import Cost, File, Growth, Job
from dentflow.splits.protocols import SplitSettings
from dentflow.targets.labelling import Labelling


@dataclass(frozen=True, kw_only=True)
class MakePhantoms(Job):
    """Generate a synthetic cohort."""

    rule = "phantoms"
    cost = Cost(minutes=Growth(10, 10), usual_seconds=Growth(1, 40))  # thousands of patients

    phantoms: Phantoms


@dataclass(frozen=True, kw_only=True)
class Ingest(Job):
    """Read and check every case, and join the patients who share a picture."""

    rule = "ingest"
    cost = Cost(Growth(6000, 100), Growth(20, 4), Growth(3, 60))  # gigabytes of files

    source: File
    cohort: Cohort
    caches: Path
    uses: Uses
    labellings: list[Labelling]
    file_stamps: str  # changes when any of the user's files does, even to an older mtime


@dataclass(frozen=True, kw_only=True)
class Extract(Job):
    """Compute the radiomic features of a share of the cases."""

    rule = "extract"
    cost = Cost(Growth(2000, 48), Growth(30, 0.2), Growth(5, 1))  # megavoxels of the largest scan

    cases: File
    samples: File
    recipe: dict[str, Any]
    perturbed: bool
    cache: Path = field(compare=False)


@dataclass(frozen=True, kw_only=True)
class CollectFeatures(Job):
    """Join the extracted features into one table."""

    rule = "collect_features"

    parts: list[File]


@dataclass(frozen=True, kw_only=True)
class TableFeatures(Job):
    """Take the features from the user's table."""

    rule = "table_features"

    source: File
    cohort: Cohort


@dataclass(frozen=True, kw_only=True)
class Split(Job):
    """Write down each case's role in each fold, as `make_splits` gave them to the plan."""

    rule = "split"

    roles: File
    settings: SplitSettings


@dataclass(frozen=True, kw_only=True)
class CheckSplits(Job):
    """Stop the run if a patient or a picture is on two sides of a split. Every fit waits for it."""

    rule = "check_splits"

    splits: list[File]
    samples: File
