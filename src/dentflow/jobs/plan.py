"""A plan: the one list of jobs, each named by its content. Making one writes nothing."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.common.digests import Versions, digest, installed_versions
from dentflow.common.files import read_json
from dentflow.common.paths import COHORTS, JOBS, LISTINGS, RECORD
from dentflow.config.cohorts import Cohort
from dentflow.jobs.job import File, Job
from dentflow.jobs.records import is_finished


@dataclass(frozen=True)
class Step:
    """A job in a plan."""

    job: Job
    folder: Path

    @property
    def name(self) -> str:
        return f"{self.job.rule}: {self.job.title}"

    @property
    def record(self) -> File:
        """What the job writes last."""
        return self.output(RECORD)

    def output(self, name: str) -> File:
        return File(self.folder / name).followed()


@dataclass
class Plan:
    root: Path  # the output folder
    versions: Versions = field(default_factory=installed_versions)
    steps: dict[Path, Step] = field(default_factory=dict)  # each after those that it reads
    listings: dict[Path, Any] = field(default_factory=dict)
    results: dict[Path, dict[str, File]] = field(default_factory=dict)  # by their folder and name
    memory: dict[Path, Any] = field(default_factory=dict)  # what to add to `assignments`

    def add(self, job: Job) -> Step:
        folder = JOBS / job.rule / job.key(self.versions)
        return self.steps.setdefault(folder, Step(job, folder))

    def code_key(self, job: Job) -> str:
        return digest([job.code.digest, job.code.libraries(self.versions)])

    def store(self, value: Any, summary: str = "") -> File:
        """A value as an input file."""
        content = digest(value)
        path = LISTINGS / f"{content}.json"
        self.listings[path] = value
        return File(path, content, summary)

    def list_cases(self, rows: pd.DataFrame) -> File:
        return self.store(rows.sort_values("sample_id").to_dict("list"), f"{len(rows):,} cases")

    def publish(self, folder: Path, name: str | Path, file: File) -> File:
        """Give a job's file, or all that is in a folder of its, a documented path."""
        self.results.setdefault(folder, {})[Path(name).as_posix()] = file
        return file

    def producers(self, step: Step) -> list[Step]:
        folders = dict.fromkeys(file.producer for file in step.job.inputs)
        return [self.steps[folder] for folder in folders if folder]

    def ancestry(self, files: list[File]) -> list[Step]:
        """The jobs behind these files, directly or not, in the plan's order."""
        needed = {file.producer for file in files}
        for step in reversed(self.steps.values()):
            if step.folder in needed:
                needed |= {file.producer for file in step.job.inputs}
        return [step for folder, step in self.steps.items() if folder in needed]

    def due(self, forced: Collection[Path] = ()) -> dict[Path, Step]:
        """The jobs whose output is not there, and those that would read it."""
        due: dict[Path, Step] = {}
        for folder, step in self.steps.items():
            read = {file.producer for file in step.job.inputs if file.follows_producer}
            if folder in forced or not read.isdisjoint(due) or not is_finished(self.root, folder):
                due[folder] = step
        return due


@dataclass(frozen=True)
class CohortPlan:
    """A cohort that has been read."""

    plan: Plan
    name: str
    settings: Cohort
    ingest: Step

    @property
    def caches(self) -> Path:
        return COHORTS / self.name

    @cached_property
    def facts(self) -> dict[str, Any]:
        return read_json(self.plan.root / self.ingest.folder / "ingested.json")

    @cached_property
    def samples(self) -> pd.DataFrame:
        return pd.read_parquet(self.plan.root / self.samples_file.path)

    @cached_property
    def samples_file(self) -> File:
        return self.file("samples.parquet")

    @property
    def thousands(self) -> float:
        return len(self.samples) / 1000

    def file(self, name: str) -> File:
        """By its content, since merely touching an image makes the cohort be read again."""
        return File.by_content(self.plan.root, self.ingest.folder / name)

    def publish_features(self, name: str, step: Step) -> File:
        table = step.output("features.parquet")
        return self.plan.publish(self.caches, f"{name}.parquet", table).shared()
