"""The first part of a plan: reading the cohorts. All other jobs depend on what they hold."""

from dentflow.cohort.images import files_of
from dentflow.common.digests import digest
from dentflow.common.files import file_stamp
from dentflow.common.paths import COHORTS
from dentflow.jobs.cohorts import Ingest, MakePhantoms
from dentflow.jobs.job import File
from dentflow.jobs.plan import CohortPlan, Plan
from dentflow.pipeline.config import Config

_PUBLISHED = ("samples.parquet", "duplicates.parquet", "case-numbers.csv")


def plan_cohorts(plan: Plan, config: Config) -> dict[str, CohortPlan]:
    return {name: _plan_cohort(plan, config, name) for name in config.used_cohorts}


def publish_cohort(cohort: CohortPlan) -> None:
    for name in _PUBLISHED:
        cohort.plan.publish(cohort.caches, name, cohort.file(name))


def _plan_cohort(plan: Plan, config: Config, name: str) -> CohortPlan:
    cohort = config.cohorts[name]
    if cohort.phantoms:
        job = MakePhantoms(
            title=name, size=cohort.phantoms.patients / 1000, phantoms=cohort.phantoms
        )
        phantoms = plan.add(job)
        plan.publish(COHORTS / name / "phantoms", ".", phantoms.output("phantoms"))
        source = phantoms.output("phantoms/manifest.csv")
    else:
        assert cohort.source
        source = File(cohort.source)
    files = files_of(cohort)
    ingest = Ingest(
        title=name,
        size=sum(path.stat().st_size for path in files if path.exists()) / 1e9,
        source=source,
        cohort=cohort,
        caches=COHORTS / name,
        uses=config.uses_of(name),
        labellings=config.labellings_of(name),
        file_stamps=digest(list(map(file_stamp, files))),
    )
    return CohortPlan(plan, name, cohort, plan.add(ingest))
