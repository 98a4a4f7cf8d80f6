"""A config's whole plan. `check`, the dry run, the workflow and `clean` all read it."""

from contextlib import chdir
from pathlib import Path

from dentflow.common.digests import Versions, installed_versions
from dentflow.common.errors import InputError
from dentflow.common.paths import DAG_REPORT, INDEX, LOOKS
from dentflow.jobs.job import File
from dentflow.jobs.plan import Plan, Step
from dentflow.jobs.results import DagReport, Index, Publish
from dentflow.pipeline.cohorts import plan_cohorts, publish_cohort
from dentflow.pipeline.config import Config
from dentflow.pipeline.execute import run_job
from dentflow.pipeline.store import describe_jobs
from dentflow.pipeline.studies import StudyPlan, records_of
from dentflow.pipeline.upgrade import looks_of_old_runs, open_published
from dentflow.splits.looks import Look, read_looks, record_looks


class Project:
    """At first its plan only reads the cohorts. Once that is done, `complete` adds the rest."""

    def __init__(self, config: Config, versions: Versions | None = None) -> None:
        self.config = config
        self.plan = Plan(config.output, versions or installed_versions())
        self.cohorts = plan_cohorts(self.plan, config)
        self.studies: dict[str, StudyPlan] = {}
        self.summaries: dict[str, File] = {}
        self.problems: list[str] = []
        self._old_looks: list[Look] = []

    def read_cohorts(self, threads: int) -> None:
        """Run the first part here and now. It fills caches, and publishes nothing."""
        due = self.plan.due()
        describe_jobs(self.plan, due, clear=False)
        for name, cohort in list(self.cohorts.items()):
            try:
                for step in self.plan.ancestry([cohort.ingest.record]):
                    if step.folder in due:
                        with chdir(self.plan.root):
                            run_job(step.folder, threads)
            except InputError as error:
                self.problems.append(f"cohort {name!r}: {error}")
                del self.cohorts[name]

    def complete(self) -> None:
        """Raises one error that lists the problems of all cohorts and studies."""
        for name, study in self.config.studies.items():
            try:
                if self.cohorts.keys() >= {study.cohort, *study.external}:
                    self.studies[name] = StudyPlan(self.config, name, self.cohorts)
            except InputError as error:
                self.problems.append(f"study {name!r}: {error}")
        if self.problems:
            raise InputError("\n".join(dict.fromkeys(self.problems)))

        self._old_looks = looks_of_old_runs(self.plan.root)
        recorded = {
            look.name: look for look in self._old_looks + read_looks(self.plan.root / LOOKS)
        }
        together = [look.name for study in self.studies.values() for look in study.looks]
        for name, planned in self.studies.items():
            self.summaries[name] = planned.plan_results(list(recorded.values()), together)
        for cohort in self.cohorts.values():
            publish_cohort(cohort)
        self._plan_overview()
        for folder, files in self.plan.results.items():
            title = folder.as_posix() if folder.name else "overview"
            self.plan.add(Publish(title=title, folder=folder, files=files))
        self._refuse_foreign_files()

    def plan_one_result(self, path: Path) -> tuple[Path, Step]:
        """Its folder, and a job that publishes it with what is made on the way to it."""
        listed = any(path == f / name for f, files in self.plan.results.items() for name in files)
        for folder, files in self.plan.results.items():
            for name, file in files.items():
                is_this_file = bool(file.path.suffix) and path == folder / name
                if is_this_file or (folder / name in path.parents and not listed):
                    made = {step.folder for step in self.plan.ancestry([file])}
                    ready = {key: each for key, each in files.items() if each.producer in made}
                    job = Publish(title=path.as_posix(), folder=folder, files=ready, complete=False)
                    return folder, self.plan.add(job)
        raise InputError(f"{path} is no result file of this config; docs/outputs.md lists them")

    def remember(self) -> None:
        """Store what must outlast any job: the folds, and what an earlier version left."""
        record_looks(self.plan.root / LOOKS, self._old_looks)
        for study in self.studies.values():
            study.assignments.save(self.plan.root / study.assignments_path)
        for folder in self.plan.results:
            published = open_published(self.plan.root, folder)
            if published.written and not published.ledger.exists():
                published.adopt({})

    def _plan_overview(self) -> None:
        plan = self.plan
        index = plan.add(Index(title="all studies", summaries=list(self.summaries.values())))
        plan.publish(Path(), INDEX, index.output(INDEX))
        results = {
            (folder / name).as_posix(): file
            for folder, files in plan.results.items()
            for name, file in files.items()
        }
        records = records_of(list(plan.steps.values()))
        report = plan.add(DagReport(title="all studies", results=results, records=records))
        plan.publish(Path(), DAG_REPORT, report.output(DAG_REPORT))

    def _refuse_foreign_files(self) -> None:
        """Publishing would refuse them too, but only after all the work."""
        for folder, files in self.plan.results.items():
            unmade = [
                name for name, file in files.items() if not (self.plan.root / file.path).exists()
            ]
            open_published(self.plan.root, folder).refuse_foreign(unmade)
