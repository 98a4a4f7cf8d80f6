"""The jobs that test a study's final model on another cohort. Sizes are in thousands of cases."""

from dataclasses import dataclass
from pathlib import Path

from dentflow.config.cohorts import Cohort
from dentflow.jobs.job import Cost, File, Growth, Job
from dentflow.jobs.results import Collect, FinalModel


@dataclass(frozen=True)
class Audited:
    samples: File
    pixels: Path
    table: File | None  # of a cohort of ready features
    settings: Cohort


@dataclass(frozen=True, kw_only=True)
class AuditExternal(Job):
    """Find the external cohort's cases that are copies of the study's own."""

    rule = "audit_external"
    cost = Cost(Growth(4000, 100), Growth(20, 3), Growth(2, 60))

    own: Audited
    external: Audited


@dataclass(frozen=True, kw_only=True)
class ScoreExternal(Job):
    """Apply the final model, as `predict` would, to the external cases that are no copies."""

    rule = "score_external"
    cost = Cost(Growth(6000, 300), Growth(30, 20), Growth(8, 200))

    name: str
    external: Audited
    audit: File
    model: FinalModel


@dataclass(frozen=True, kw_only=True)
class JoinExternal(Collect):
    """Join the external cohorts' rows into one of the study's tables."""

    rule = "join_external"
    script = "collect"
