"""What a plan leaves in `_jobs` before its jobs run."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from dentflow.common.digests import digest
from dentflow.common.files import read_cached_json, update_json, write_json
from dentflow.common.paths import DESCRIPTION, PLANS
from dentflow.jobs.encoding import encode
from dentflow.jobs.plan import Plan, Step
from dentflow.jobs.records import clear_outputs, is_finished


def waits_for(plan: Plan, step: Step, due: dict[Path, Step]) -> list[str]:
    return [str(maker.record.path) for maker in plan.producers(step) if maker.folder in due]


def description(plan: Plan, step: Step, due: dict[Path, Step]) -> dict[str, Any]:
    job = step.job
    return {
        "rule": job.rule,
        "title": job.title,
        "size": job.size,
        "waits_for": waits_for(plan, step, due),
        "code": job.code.digest,
        "libraries": job.code.libraries(plan.versions),
        "in_key": encode(job, for_key=True),
        "job": encode(job),
    }


def describe_jobs(plan: Plan, due: dict[Path, Step], clear: bool = True) -> None:
    """Ready each due job's folder. A job that is done keeps the description that it ran with.

    Without `clear`, unfinished output is left alone, since a live run may be writing it.
    """
    for step in due.values():
        if (plan.root / step.record.path).exists() or clear:
            clear_outputs(plan.root / step.folder)
        write_json(plan.root / step.folder / DESCRIPTION, description(plan, step, due))
    for path in {file.path for step in due.values() for file in step.job.inputs} & {*plan.listings}:
        update_json(plan.root / path, plan.listings[path])


@dataclass(frozen=True)
class StoredPlan:
    """The plan that a config file last ran, by the folders of its jobs."""

    config: str  # from the output folder
    jobs: dict[str, str]  # by rule and title
    finished_before: dict[str, str]  # likewise, from earlier plans
    listings: list[str]
    summaries: dict[str, str]

    @classmethod
    def load(cls, path: Path) -> "StoredPlan":
        stored = read_cached_json(path)
        return cls(**stored) if stored else cls("", {}, {}, [], {})

    def last_finished(self, root: Path) -> dict[str, str]:
        finished = {name: job for name, job in self.jobs.items() if is_finished(root, Path(job))}
        return self.finished_before | finished


def plan_path(root: Path, config_file: Path) -> Path:
    return root / PLANS / f"{digest(os.path.relpath(config_file.resolve(), root.resolve()))}.json"


def store_plan(plan: Plan, config_file: Path, summaries: dict[str, str]) -> None:
    path = plan_path(plan.root, config_file)
    stored = StoredPlan(
        config=os.path.relpath(config_file.resolve(), plan.root.resolve()),
        jobs={step.name: str(folder) for folder, step in plan.steps.items()},
        finished_before=StoredPlan.load(path).last_finished(plan.root),
        listings=list(map(str, plan.listings)),
        summaries=summaries,
    )
    write_json(path, asdict(stored))
