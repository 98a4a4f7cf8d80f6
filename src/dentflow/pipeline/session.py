"""The plan, within one invocation of Snakemake.

A job is due exactly when its folder holds no record. Only due jobs enter Snakemake's graph, so its
own reasons to rerun (times, params, code) never apply.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from dentflow.common.errors import FAILURE_HEADING, InputError
from dentflow.common.files import read_json
from dentflow.common.paths import DESCRIPTION
from dentflow.jobs.plan import Step
from dentflow.pipeline.config import Config
from dentflow.pipeline.environments import pinned_versions
from dentflow.pipeline.lock import lock_output
from dentflow.pipeline.project import Project
from dentflow.pipeline.reasons import DRY_RUN_HEADING, explain_plan
from dentflow.pipeline.store import describe_jobs, store_plan, waits_for
from dentflow.pipeline.upgrade import open_published

_GIGABYTES_READ_IN_A_DRY_RUN = 2
_UNREAD = "The cohorts must be read before the jobs are known. `dentflow check` does that alone."


class Session:
    def __init__(self, workflow: Any, config: Config, config_file: Path, in_conda: bool) -> None:
        """`workflow` is Snakemake's. Its settings are only complete once it builds the graph."""
        self.workflow, self.config, self.config_file = workflow, config, config_file
        self.in_conda = in_conda
        self.due: dict[Path, Step] = {}
        self._lock: IO[str] | None = None
        self._is_planned = False
        self._results: dict[Path, Path] = {}

    def targets(self, checkpoints: Any) -> list[str]:
        self._complete_plan(checkpoints)
        records = [str(step.record.path) for step in self._in_graph.values()]
        # A target without any input would count as a job to run.
        return records or [str(next(reversed(self._project.plan.steps)) / DESCRIPTION)]

    def waits_for(self, folder: Path) -> list[str]:
        if self.workflow.remote_exec:  # a cluster job's own Snakemake makes no plan
            return read_json(folder / DESCRIPTION)["waits_for"]
        plan = self._project.plan
        return waits_for(plan, plan.steps[folder], self._in_graph)

    def about(self, folder: Path) -> dict[str, Any]:
        if self.workflow.remote_exec:
            return read_json(folder / DESCRIPTION)
        job = self._project.plan.steps[folder].job
        return {"title": job.title, "size": job.size}

    def one_result(self, path: Path, checkpoints: Any) -> Path:
        """The folder of the job that publishes a file which was named as a target."""
        self._complete_plan(checkpoints)
        if path not in self._results:
            with ending_plainly():
                folder, step = self._project.plan_one_result(path)
                self._results[path] = step.folder
                if self._executes:
                    describe_jobs(self._project.plan, {step.folder: step})
                    # Snakemake would take a stale file for done, or else delete a user's edits.
                    open_published(Path(), folder).make_way_for(path.relative_to(folder).as_posix())
        return self._results[path]

    @cached_property
    def _project(self) -> Project:
        with ending_plainly():
            config = self.config.model_copy(update={"output": Path.cwd()})
            if self._executes:
                self._lock = lock_output(config.output)
            # Snakemake's own lock outlives a killed run, and fails on braces in the folder's name.
            self.workflow.persistence.lock = nullcontext
            project = Project(config, pinned_versions() if self.in_conda else None)
            self._find_due(project)
        return project

    def _complete_plan(self, checkpoints: Any) -> None:
        project = self._project
        if self._is_planned:
            return
        unread = [step for step in self.due.values() if step.job.rule == "ingest"]
        if self._executes:
            for step in unread:  # until it is done, this raises the error that makes it run
                checkpoints.ingest.get(key=step.folder.name)
        elif sum(step.job.size for step in unread) > _GIGABYTES_READ_IN_A_DRY_RUN:
            self._is_planned = True
            print(f"{DRY_RUN_HEADING}\n  {_UNREAD}", flush=True)
            return
        with ending_plainly():
            if not self._executes:
                project.read_cohorts(self._cores)
            project.complete()
            if self._executes:
                project.remember()
                summaries = {name: str(file.path) for name, file in project.summaries.items()}
                store_plan(project.plan, self.config_file, summaries)
            self._find_due(project)
        self._is_planned = True
        if self.workflow.dryrun:
            lines = explain_plan(project.plan, self.due, self.config_file, self._cores)
            print("\n  ".join([DRY_RUN_HEADING, *lines]), flush=True)

    def _find_due(self, project: Project) -> None:
        settings, steps = self.workflow.dag_settings, project.plan.steps
        forced = {
            folder
            for folder, step in steps.items()
            if (settings.forceall or step.job.rule in settings.forcerun) and folder not in self.due
        }
        self.due = project.plan.due(forced)
        if self._executes:
            describe_jobs(project.plan, self.due)

    @property
    def _executes(self) -> bool:
        return self.workflow.execution_settings is not None and not self.workflow.dryrun

    @property
    def _in_graph(self) -> dict[Path, Step]:
        """For `--report`, `--dag` and their like, the jobs that are done too."""
        return self.due if self._executes or self.workflow.dryrun else self._project.plan.steps

    @property
    def _cores(self) -> int:
        return self.workflow.resource_settings.cores or 1


@contextmanager
def ending_plainly() -> Iterator[None]:
    """Snakemake would wrap the message in a traceback of the rule's input function."""
    try:
        yield
    except (InputError, OSError) as error:
        # Said here, since after a checkpoint the scheduler drops the message of an exit.
        print(FAILURE_HEADING, error, sep="\n", file=sys.stderr)
        raise SystemExit(1) from None
