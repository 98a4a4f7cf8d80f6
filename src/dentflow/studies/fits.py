"""What a study plans its fits with, and what it leaves for the tables and the report."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.arms.arm import Arm
from dentflow.arms.plain import PlainArm
from dentflow.arms.saved import WEIGHTS_FILE, SavedModel
from dentflow.common.digests import digest
from dentflow.common.layout import CLINICAL_PREFIX
from dentflow.common.methods import PLAIN, Method, Run
from dentflow.config.study import StudySettings
from dentflow.jobs.fits import Classify, Columns, FitArms, SharedVectors
from dentflow.jobs.job import File, Job
from dentflow.jobs.listings import FoldCases
from dentflow.jobs.plan import CohortPlan, Step
from dentflow.sources.source import Source
from dentflow.targets.target import Target

CLASSIFIERS, NETWORKS = "classifiers", "networks"  # the folders that fits are published under


class FitPlan:
    def __init__(
        self,
        name: str,
        settings: StudySettings,
        lead: Method,
        seed: int,
        cohort: CohortPlan,
        target: Target,
        splits: pd.DataFrame,
        checked: File,
    ) -> None:
        self.name, self.settings, self.lead, self.seed = name, settings, lead, seed
        self.cohort, self.target, self.checked = cohort, target, checked
        self._roles = dict(iter(splits.groupby(["protocol", "fold"], sort=False)))
        self._cases: dict[tuple[str, ...], FoldCases] = {}
        self.fits: dict[Run, tuple[FitArms, Step]] = {}
        self.baselines: dict[Run, Step] = {}
        self.notes: list[str] = []
        self.parts: dict[str, list[File]] = defaultdict(list)  # of each collected table
        self.by_fold: dict[str, dict[str, File]] = defaultdict(dict)  # what the report reads
        self.cohort_tables: dict[str, File] = {}  # likewise
        self.weights: dict[str, File] = {}  # what the provenance hashes
        self.leaky: tuple[list[File], Method] | None = None  # a probe of the study's own

    @property
    def folds(self) -> list[tuple[str, str]]:
        """Each protocol and fold, the final fit among them."""
        return list(self._roles)

    @property
    def runs(self) -> list[Run]:
        """The headline model's, with the top-level seed."""
        return [Run(protocol, self.lead[0], fold, self.seed) for protocol, fold in self.folds]

    def samples_in(self, protocol: str, fold: str) -> pd.DataFrame:
        return self._roles[protocol, fold].merge(self._samples)

    def is_reported(self, protocol: str) -> bool:
        return protocol in self.settings.protocols

    def is_explained(self, run: Run) -> bool:
        """Whether it is of the first protocol and seed."""
        first = self.settings.protocols[0], self.settings.first_seed(self.seed)
        return (run.protocol, run.seed) == first

    def leads(self, run: Run) -> bool:
        """Whether it is a fit behind the headline."""
        return self.is_explained(run) and run.model == self.lead[0]

    def title(self, subject: object) -> str:
        return f"{self.name}: {subject}"

    def cases(self, protocol: str, fold: str, *content: str) -> FoldCases:
        """`content` names further columns, which stand for the values that a job reads."""
        if (protocol, fold, *content) not in self._cases:
            rows = self.samples_in(protocol, fold)
            known = ["sample_id", "key", *content]
            train, validation, test = (
                self.cohort.plan.list_cases(rows.loc[rows["role"] == role, columns])
                for role, columns in {
                    "train": [*known, "label", "group"],
                    "validation": [*known, "label", "group"],
                    "test": known,
                }.items()
            )
            self._cases[protocol, fold, *content] = FoldCases(train, validation, test)
        return self._cases[protocol, fold, *content]

    def add(self, job: Job) -> Step:
        """Nothing is fitted before the splits are checked."""
        return self.cohort.plan.add(replace(job, after=[self.checked]))

    def publish(self, name: Path, file: File) -> File:
        return self.cohort.plan.publish(Path(self.name), name, file)

    def saved(self, source: Source, **details: Any) -> SavedModel:
        layout = self.cohort.settings.layout
        return SavedModel(
            self.settings.kind,
            source.kind,
            cohort_classes=self.target.cohort_classes(self.cohort.samples["label"]),
            columns=dict(layout.columns),
            label_columns=list(layout.label_columns),
            merged_labels=self.cohort.settings.classes,
            patient_pattern=layout.patient_pattern,
            cuts_boxes=layout.cuts_boxes,
            synthetic=bool(self.cohort.samples["synthetic"].any()),
            was_cut="radiograph" in self.cohort.samples,
            **details,
        )

    def add_fit(self, job: FitArms, parent: str) -> Step:
        """Its model and predictions are published under `parent`."""
        step, folder = self.add(job), job.run.folder(parent)
        self.fits[job.run] = job, step
        self.publish(folder, step.output("model"))
        self.publish(folder / "predictions.parquet", step.output("predictions.parquet"))
        return step

    def add_training(self, job: Job, run: Run) -> Step:
        step, name = self.add(job), run.folder(NETWORKS) / WEIGHTS_FILE
        if self.is_reported(run.protocol):
            self.parts["history"].append(step.output("history.json"))
        self.weights[name.as_posix()] = self.publish(name, step.output(WEIGHTS_FILE))
        return step

    def add_plain(
        self, arm: PlainArm, columns: Columns | None = None, vectors: SharedVectors | None = None
    ) -> None:
        """The baseline, in each fold that is reported."""
        content = ["features", "clinical"] if columns else []
        for run in (replace(run, model=PLAIN[0]) for run in self.runs):
            job = Classify(
                title=self.title(run),
                size=self.cohort.thousands,
                run=run,
                target=self.target,
                cases=self.cases(run.protocol, run.fold, *content),
                arms=[
                    replace(
                        arm, target_sensitivity=self.settings.target_sensitivity, seed=self.seed
                    )
                ],
                saved=None,
                columns=columns,
                vectors=vectors,
            )
            if self.is_reported(run.protocol):
                self.baselines[run] = self.add(job)

    def add_classifiers(self, job: Classify) -> Step:
        step = self.add_fit(job, CLASSIFIERS)
        if self.is_reported(job.run.protocol):
            self.parts["tuning"].append(step.output("tuning.json"))
        if job.explain:
            self.parts["shap"].append(step.output("shap.parquet"))
        return step

    def show_features(self, columns: Columns) -> None:
        """Give the report the cohort's feature table."""
        if columns.features:
            self.cohort_tables["features"] = columns.features.followed()

    def add_column_fit(
        self,
        kind: type[Classify],
        run: Run,
        arms: list[Arm],
        source: Source,
        columns: Columns,
        selection: File | None = None,
    ) -> None:
        facts = self.cohort.facts
        self.show_features(columns)
        job = kind(
            title=self.title(run),
            size=self.cohort.thousands,
            run=run,
            target=self.target,
            cases=self.cases(run.protocol, run.fold, "features", "clinical"),
            arms=arms,
            saved=self.saved(source, recipe=facts["recipe"], table_columns=facts["columns"]),
            explain=self.leads(run),
            columns=columns,
            selection=selection,
        )
        self.add_classifiers(job)

    @cached_property
    def _samples(self) -> pd.DataFrame:
        samples = self.cohort.samples
        clinical = samples.filter(regex=f"^{CLINICAL_PREFIX}").to_dict("records")
        return samples[["sample_id", "key", "group"]].assign(
            label=self.target.encoded(self.target.labels(samples["label"])).tolist(),
            features=samples.get("case", samples["key"]),
            clinical=list(map(digest, clinical)) or "",
        )
