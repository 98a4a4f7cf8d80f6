"""An external cohort in a study's plan: what must hold of it, and its jobs."""

from dataclasses import dataclass

from dentflow.cells.findings import Findings
from dentflow.common.errors import quoted, refuse
from dentflow.common.layout import Uses
from dentflow.common.paths import PIXELS_FOLDER
from dentflow.common.tables import column_key
from dentflow.evaluation.readings import readings
from dentflow.jobs.external import Audited, AuditExternal, ScoreExternal
from dentflow.jobs.job import File
from dentflow.jobs.plan import CohortPlan, Step
from dentflow.jobs.results import FinalModel
from dentflow.targets.target import Target


@dataclass(frozen=True)
class External:
    """Making one refuses a cohort that the model could not score, before any training."""

    cohort: CohortPlan
    own: CohortPlan
    target: Target
    uses: Uses

    def __post_init__(self) -> None:
        findings, samples = Findings(), self.cohort.samples
        classes = self.target.cohort_classes(self.own.samples["label"])
        self.target.recognised(samples.set_index("sample_id")["label"], classes, findings)
        refuse(f"the external cohort {self.cohort.name!r}", findings.problems + self._misfits())
        readings(samples, self.target, classes)

    @property
    def in_words(self) -> str:
        samples = self.cohort.samples
        shared = len({*samples["patient_id"]} & {*self.own.samples["patient_id"]})
        words = f"external: {self.cohort.name}, {samples['patient_id'].nunique()} patients"
        return words + (f", of whose IDs {shared} occur in {self.own.name} too" if shared else "")

    def plan(self, title: str, model: FinalModel) -> Step:
        add, own, external = self.own.plan.add, _audited(self.own), _audited(self.cohort)
        size = self.cohort.thousands
        audit = AuditExternal(
            title=title, size=size + self.own.thousands, own=own, external=external
        )
        copies = add(audit).output("cases.parquet")
        name = self.cohort.name
        return add(
            ScoreExternal(
                title=title, size=size, name=name, external=external, audit=copies, model=model
            )
        )

    def _misfits(self) -> list[str]:
        own, cohort, problems = self.own, self.cohort, []
        if ("fingerprint" in own.samples) != ("fingerprint" in cohort.samples):
            problems.append(f"of it and {own.name!r}, one has radiographs and the other volumes")
        wanted = own.settings.clinical_columns if self.uses.clinical else []
        if lacking := _lacking(wanted, cohort.settings.clinical_columns):
            problems.append(f"the model needs {quoted(lacking)} among its `clinical` columns")
        # A few may be absent only for being constant there.
        lacking = _lacking(own.facts["columns"], cohort.facts["columns"])
        if len(lacking) > len(own.facts["columns"]) / 2:
            problems.append(f"it lacks most features of {own.name!r}: {quoted(lacking)}")
        return problems


def _lacking(wanted: list[str], present: list[str]) -> list[str]:
    keys = set(map(column_key, present))
    return [name for name in wanted if column_key(name) not in keys]


def _audited(cohort: CohortPlan) -> Audited:
    table = cohort.settings.table
    content = File.by_content(cohort.plan.root, table) if table else None
    return Audited(cohort.samples_file, cohort.caches / PIXELS_FOLDER, content, cohort.settings)
