"""The jobs that collect, evaluate, report and publish. Sizes are in thousands of cases."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dentflow.common.methods import Comparison, Method
from dentflow.config.cohorts import Cohort
from dentflow.config.study import StudySettings
from dentflow.jobs.job import Cost, File, Growth, Job
from dentflow.jobs.listings import FoldCases
from dentflow.targets.target import Target


@dataclass(frozen=True, kw_only=True)
class Collect(Job):
    """Join the folds' own records into one table."""

    rule = "collect"

    table: str
    parts: list[File]


@dataclass(frozen=True, kw_only=True)
class CollectPredictions(Job):
    """Join the folds' predictions, and only now add the test cases' labels."""

    rule = "collect_predictions"

    parts: list[File]
    samples: File
    target: Target
    headlines: list[Method]
    history: File | None  # given where each centre's headline is its best on validation patients
    has_readers: bool = False


@dataclass(frozen=True, kw_only=True)
class WithIntervals(Job):
    samples: File
    target: Target
    protocol: str  # the one that the report leads with
    bootstraps: int
    level: float
    seed: int


@dataclass(frozen=True, kw_only=True)
class Evaluate(WithIntervals):
    """Compute every metric, interval and verdict from the predictions alone."""

    rule = "evaluate"
    cost = Cost(Growth(2000, 200), Growth(15, 5), Growth(5, 10))

    predictions: File
    control: File | None  # for the centres
    learning: File | None  # the fits to fewer patients
    external_cases: File | None
    fixed_specificity: float
    prevalence: float | None
    protocols: list[str]
    other_looks: dict[str, Any]
    lead: Method
    comparisons: list[Comparison]


@dataclass(frozen=True, kw_only=True)
class Shortcuts(WithIntervals):
    """Test how well centre, image size and brightness alone predict the label."""

    rule = "shortcuts"
    cost = Cost(usual_seconds=Growth(2, 2))

    splits: File


@dataclass(frozen=True, kw_only=True)
class Probe(WithIntervals):
    """Set the honest score beside that of a protocol that leaks on purpose."""

    rule = "probe"

    predictions: File
    leaky: list[File]
    method: Method


@dataclass(frozen=True, kw_only=True)
class RecordLooks(Job):
    """Note on which patients this study's scores can now be seen."""

    rule = "record_looks"

    looks: File
    planned_together: list[str] = field(compare=False)


@dataclass(frozen=True, kw_only=True)
class Provenance(Job):
    """Gather the hashes, settings, versions and costs behind a study."""

    rule = "provenance"

    version: str
    config: dict[str, Any]
    samples: File
    weights: dict[str, File]
    records: list[File]


@dataclass(frozen=True, kw_only=True)
class OnResults(Job):
    """A job that reads all of a study's results."""

    name: str
    study: StudySettings
    cohort: Cohort
    target: Target
    tables: dict[str, File]
    by_fold: dict[str, dict[str, File]]  # files of the fits behind the headline
    notes: File
    other_looks: dict[str, Any]
    provenance: File
    caches: Path


@dataclass(frozen=True, kw_only=True)
class Report(OnResults):
    """Write the study's page, and the figures, tables and text for a paper."""

    rule = "report"
    cost = Cost(Growth(2000, 100), Growth(15, 1), Growth(10, 3))

    checklists: list[File]


@dataclass(frozen=True)
class FinalModel:
    """All that a study's saved model is made of. Its threshold comes from the `predictions`."""

    fit: File
    weights: dict[str, File]
    cases: FoldCases
    samples: File
    predictions: File
    lead: Method
    protocol: str
    target: Target
    bootstraps: int
    level: float
    seed: int
    target_sensitivity: float | None


@dataclass(frozen=True, kw_only=True)
class Package(OnResults):
    """Make the final fit a model that is complete in itself, with its card."""

    rule = "package"

    model: FinalModel


@dataclass(frozen=True, kw_only=True)
class Index(Job):
    """Write the one page over all studies."""

    rule = "index"

    summaries: list[File]


@dataclass(frozen=True, kw_only=True)
class DagReport(Job):
    """Write the page that leads from each result to its job, inputs, settings and code."""

    rule = "dag_report"

    results: dict[str, File]
    records: list[File]


@dataclass(frozen=True, kw_only=True)
class Publish(Job):
    """Copy results to their documented paths, and withdraw those of earlier plans."""

    rule = "publish"

    folder: Path
    files: dict[str, File]
    complete: bool = True
