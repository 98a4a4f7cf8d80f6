"""The second part of a plan: a study's splits, fits, tables, report and model."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from dentflow import __version__
from dentflow.common.bundle import ROOT
from dentflow.common.methods import PLAIN
from dentflow.common.paths import STUDY_REPORT, assignments_path
from dentflow.evaluation.readings import readings
from dentflow.evaluation.tables import EVALUATION_TABLES
from dentflow.jobs.cohorts import CheckSplits, Ingest, Split
from dentflow.jobs.external import JoinExternal
from dentflow.jobs.job import File
from dentflow.jobs.plan import CohortPlan, Step
from dentflow.jobs.results import (
    Collect,
    CollectPredictions,
    Evaluate,
    FinalModel,
    Package,
    Probe,
    Provenance,
    RecordLooks,
    Report,
    Shortcuts,
)
from dentflow.pipeline.config import Config
from dentflow.pipeline.design import study_looks
from dentflow.pipeline.external import External
from dentflow.splits.assignments import Assignments
from dentflow.splits.looks import Look, other_looks
from dentflow.splits.protocols import (
    CENTER_CONTROL,
    FINAL,
    LEARNING,
    PROBE,
    SplitSettings,
    make_splits,
)
from dentflow.studies.fits import FitPlan


class StudyPlan:
    """Making one splits the cohort and plans the fits. `plan_results` adds what follows them."""

    def __init__(self, config: Config, name: str, cohorts: dict[str, CohortPlan]) -> None:
        self.config, self.name, self.study = config, name, config.studies[name]
        cohort = cohorts[self.study.cohort]
        self.cohort, self.plan = cohort, cohort.plan
        self.target = self.study.labelling.target(cohort.samples["label"])
        samples = self.target.labelled(cohort.samples)
        classes = self.target.cohort_classes(cohort.samples["label"])
        self.has_readers = not readings(cohort.samples, self.target, classes).empty
        uses = self.study.model_uses(name, cohort.settings)
        self.external = [
            External(cohorts[other], cohort, self.target, uses) for other in self.study.external
        ]

        self.assignments_path = assignments_path(name, self.study.resplit)
        self.assignments = Assignments.load(self.plan.root / self.assignments_path)
        settings = SplitSettings(**self.study.split_settings(config.seed, cohort.settings))
        self.splits, self.notes = make_splits(samples, settings, self.assignments, self.target)
        self.looks = study_looks(config, name, self.target, samples, self.splits)
        self.tables: dict[str, File] = {}

        lead, checked = self.study.headlines[0], self._plan_splits(self.splits, settings)
        self.fits = FitPlan(
            name, self.study, lead, config.seed, cohort, self.target, self.splits, checked
        )
        self.study.plan(self.fits)
        self.notes += self.fits.notes

    def plan_results(self, recorded: list[Look], together: list[str]) -> File:
        """Return the study's summary. `together` names the looks of all studies in the plan."""
        others = other_looks(self.looks, recorded)
        self._plan_tables(others)
        tables = self.tables | self._cohort_tables()
        looks = RecordLooks(
            title=self.name,
            looks=self.plan.store(list(map(asdict, self.looks))),
            planned_together=together,
            after=[self.tables["predictions"].shared()],
        )
        recording = self.plan.add(looks).record.shared()
        results: dict[str, Any] = {
            "title": self.name,
            "size": self.cohort.thousands,
            "after": [recording],
            "name": self.name,
            "study": self.study,
            "cohort": self.cohort.settings,
            "target": self.target,
            "tables": tables,
            "by_fold": dict(self.fits.by_fold),
            "notes": self.plan.store(self.cohort.facts["notes"] + self.notes),
            "other_looks": others,
            "provenance": self._plan_provenance(tables),
            "caches": self.cohort.caches,
        }
        package = self.plan.add(Package(**results, model=self.model))
        self.fits.publish(Path("model"), package.output("model"))
        checklists = [ROOT / "resources" / f"{name}.yaml" for name in self.study.checklists]
        files = [File.by_content(ROOT, path) for path in checklists]
        report = self.plan.add(Report(**results, checklists=files))
        for name in (STUDY_REPORT, "paper"):
            self.fits.publish(Path(name), report.output(name))
        return report.output("summary.json")

    def _add_table(self, name: str, file: File) -> File:
        self.tables[name] = self.plan.publish(Path(self.name), f"{name}.parquet", file)
        return file

    def _plan_splits(self, splits: pd.DataFrame, settings: SplitSettings) -> File:
        roles = self.plan.store(splits.to_dict("list"), f"{len(splits):,} roles")
        after = [self.cohort.samples_file.shared()]
        split = self.plan.add(Split(title=self.name, roles=roles, settings=settings, after=after))
        reported = self._add_table("splits", split.output("splits.parquet"))
        check = CheckSplits(
            title=self.name,
            splits=[reported, split.output("other-splits.parquet")],
            samples=self.cohort.samples_file,
        )
        return self.plan.add(check).record.shared()

    def _predictions(self, *protocols: str) -> list[File]:
        """In the order of the protocols; within one as they were planned, and then the baseline."""
        steps = [(run, step) for run, (_, step) in self.fits.fits.items()]
        return [
            step.output("predictions.parquet")
            for protocol in protocols
            for run, step in [*steps, *self.fits.baselines.items()]
            if run.protocol == protocol
        ]

    def _plan_tables(self, others: dict[str, Any]) -> None:
        study, add = self.study, self.plan.add
        for table, parts in self.fits.parts.items():
            collect = Collect(title=self.fits.title(table), table=table, parts=parts)
            self._add_table(table, add(collect).output(f"{table}.parquet"))
        collected = CollectPredictions(
            title=self.name,
            parts=self._predictions(*study.protocols),
            samples=self.cohort.samples_file,
            target=self.target,
            headlines=study.headlines,
            history=self.tables["history"] if study.picks_headline_by_center else None,
        )
        own = add(replace(collected, has_readers=self.has_readers))
        predictions = own.output("predictions.parquet")
        self.model = self._final_model(predictions)
        if self.external:
            predictions = self._plan_external(predictions)
        self._add_table("predictions", predictions)
        for table, protocol in {"control": CENTER_CONTROL, "learning": LEARNING}.items():
            if parts := self._predictions(protocol):
                job = replace(collected, title=self.fits.title(table), parts=parts, history=None)
                self._add_table(f"{table}_predictions", add(job).output("predictions.parquet"))
        intervals: dict[str, Any] = {
            "title": self.name,
            "size": self.cohort.thousands,
            "samples": self.cohort.samples_file,
            "target": self.target,
            "protocol": study.protocols[0],
            "bootstraps": study.bootstraps,
            "level": study.interval_level,
            "seed": self.config.seed,
        }
        lead = study.headlines[0]
        evaluate = add(
            Evaluate(
                **intervals,
                predictions=predictions,
                control=self.tables.get("control_predictions"),
                learning=self.tables.get("learning_predictions"),
                external_cases=self.tables.get("external_cases"),
                fixed_specificity=study.fixed_specificity,
                prevalence=study.prevalence,
                protocols=list(study.protocols),
                other_looks=others,
                lead=lead,
                comparisons=[*study.comparisons, ("plain", lead, PLAIN)],
            )
        )
        for table in EVALUATION_TABLES:
            self._add_table(table, evaluate.output(f"{table}.parquet"))
        shortcuts = add(Shortcuts(**intervals, splits=self.tables["splits"]))
        self._add_table("shortcuts", shortcuts.output("shortcuts.parquet"))
        if study.leakage_probe:
            leaky, method = self.fits.leaky or (self._predictions(PROBE), lead)
            probe = add(Probe(**intervals, predictions=predictions, leaky=leaky, method=method))
            self._add_table("leakage_probe", probe.output("leakage_probe.parquet"))

    def _final_model(self, predictions: File) -> FinalModel:
        ((fit, step),) = (each for run, each in self.fits.fits.items() if run.protocol == FINAL)
        return FinalModel(
            fit=step.record,
            weights=fit.weights,
            cases=fit.cases,
            samples=self.cohort.samples_file,
            predictions=predictions,
            lead=self.study.headlines[0],
            protocol=self.study.protocols[0],
            target=self.target,
            bootstraps=self.study.bootstraps,
            level=self.study.interval_level,
            seed=self.config.seed,
            target_sensitivity=self.study.target_sensitivity,
        )

    def _plan_external(self, own: File) -> File:
        """Return the predictions of all protocols."""
        steps = [each.plan(self.fits.title(each.cohort.name), self.model) for each in self.external]

        def joined(table: str, parts: list[File]) -> File:
            job = JoinExternal(title=self.fits.title(table), table=table, parts=parts)
            return self.plan.add(job).output(f"{table}.parquet")

        cases = joined("external_cases", [step.output("cases.json") for step in steps])
        self._add_table("external_cases", cases)
        return joined("predictions", [own, *(step.output("predictions.parquet") for step in steps)])

    def _cohort_tables(self) -> dict[str, File]:
        tables = {name: self.cohort.file(f"{name}.parquet") for name in ("samples", "duplicates")}
        return tables | self.fits.cohort_tables

    def _plan_provenance(self, tables: dict[str, File]) -> File:
        final = [step.record for run, (_, step) in self.fits.fits.items() if run.protocol == FINAL]
        steps = self.plan.ancestry([*tables.values(), *final])
        wanted: Any = {
            "seed": True,
            "studies": {self.name},
            "cohorts": {self.study.cohort, *self.study.external},
        }
        job = Provenance(
            title=self.name,
            version=__version__,
            config=self.config.model_dump(mode="json", include=wanted),
            samples=self.cohort.samples_file,
            weights={f"{self.name}/{name}": file for name, file in self.fits.weights.items()},
            records=records_of(steps),
        )
        name = "provenance.json"
        return self.fits.publish(Path(name), self.plan.add(job).output(name))


def records_of(steps: list[Step]) -> list[File]:
    """That a cohort was read again, to the same result, is no reason to redo anything."""
    return [step.record.shared() if isinstance(step.job, Ingest) else step.record for step in steps]
