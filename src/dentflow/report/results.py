"""Stored results, as a report reads them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.common.files import read_json
from dentflow.common.methods import READER
from dentflow.common.results import stored_settings
from dentflow.common.words import decimals_for
from dentflow.config.cohorts import Cohort
from dentflow.evaluation.metrics import OVERALL, metric_of
from dentflow.evaluation.names import Namer, namer_for
from dentflow.evaluation.predictions import METHOD
from dentflow.jobs.results import OnResults
from dentflow.report.words import interval, number, percent
from dentflow.targets.target import Target


@dataclass(frozen=True, eq=False)
class Results:
    """Some stored tables. `protocol` and `lead` are what its report leads with."""

    tables: dict[str, Path]
    target: Target
    protocol: str
    lead: dict[str, str]
    interval_level: float

    @cache  # noqa: B019 - one instance lives as long as the job
    def table(self, name: str) -> pd.DataFrame:
        """Without the rows of readers, who have few of a model's scores."""
        table = pd.read_parquet(self.tables[name])
        return table[table["arm"] != READER] if name in ("predictions", "metrics") else table

    def reader_rows(self, name: str) -> pd.DataFrame:
        return pd.read_parquet(self.tables[name], filters=[("arm", "==", READER)])

    def rows(self, name: str, **where: Any) -> pd.DataFrame:
        table = self.table(name)
        for column, value in where.items():
            table = table[table[column] == value]
        return table

    def predictions(self, protocol: str | None = None, **method: str) -> pd.DataFrame:
        """One method's rows; by default the lead's."""
        return self.rows("predictions", protocol=protocol or self.protocol, **self.lead | method)

    def score(self, metric: str, label: str = OVERALL, **where: Any) -> dict[str, float]:
        """One estimate with its interval; by default the lead's, pooled."""
        wanted = {"protocol": self.protocol, "scope": "pooled", **self.lead} | where
        return self._scores[*(wanted[key] for key in ("protocol", "scope", *METHOD)), metric, label]

    def estimate(self, metric: str, label: str = OVERALL) -> float:
        return self.score(metric, label)["estimate"]

    @cached_property
    def _scores(self) -> dict[Any, Any]:
        table = self.table("metrics").set_index(["protocol", "scope", *METHOD, "metric", "class"])
        return table.to_dict("index")

    def methods(self, protocol: str, **where: Any) -> list[dict[str, str]]:
        rows = self.rows("metrics", protocol=protocol, **where)
        return rows[METHOD].drop_duplicates().to_dict("records")

    def name(self, method: Any, prefix: str = "") -> str:
        """A method's model, with its arm and variant where the study has several."""
        return self._namer(*(method[prefix + part] for part in METHOD))

    @cached_property
    def _namer(self) -> Namer:
        return namer_for(self.table("metrics"))

    def said(self, question: str, **where: Any) -> list[str]:
        """The sentences of the verdicts on a question."""
        return list(self.rows("verdicts", question=question, **where)["sentence"])

    def title(self, metric: str, label: str = OVERALL) -> str:
        return metric_of(self.target, metric, label).title

    def cell(self, score: Any, metric: str) -> str:
        """An overall metric's estimate and interval, for a table."""
        return interval(score, self.decimals(metric))

    def decimals(self, metric: str) -> int:
        """Fewer for a metric in the label's unit, if errors are large; more if they are small."""
        if not metric_of(self.target, metric).is_in_label_unit:
            return 3
        return decimals_for(self.estimate(self.target.primary_metric), 2)

    @property
    def level(self) -> str:
        return percent(self.interval_level)

    def in_sentence(self, score: Any) -> str:
        estimate, low, high = (number(score[key], 2) for key in ("estimate", "low", "high"))
        return f"{estimate} ({self.level} interval {low} to {high})"


@dataclass(frozen=True, eq=False)
class StudyResults(Results):
    study_name: str
    study: Any  # a `Study`, with the settings that really ran
    cohort: Cohort
    samples: pd.DataFrame
    by_fold: dict[str, dict[str, Path]]
    notes: list[str]
    other_looks: dict[str, Any]
    provenance: dict[str, Any]
    caches: Path  # the cohort's

    @classmethod
    def of(cls, job: OnResults) -> "StudyResults":
        study: Any = job.study
        return cls(
            tables={name: file.path for name, file in job.tables.items()},
            target=job.target,
            protocol=study.protocols[0],
            lead=dict(zip(METHOD, study.headlines[0], strict=True)),
            interval_level=study.interval_level,
            study_name=job.name,
            study=study,
            cohort=job.cohort,
            samples=job.target.labelled(pd.read_parquet(job.tables["samples"].path)),
            by_fold={
                name: {fold: file.path for fold, file in files.items()}
                for name, files in job.by_fold.items()
            },
            notes=read_json(job.notes.path),
            other_looks=job.other_looks,
            provenance=read_json(job.provenance.path),
            caches=job.caches,
        )

    def lead_files(self, name: str) -> Iterator[tuple[Path, pd.Series]]:
        """A file of each fit behind the headline, with the samples that the fit was tested on."""
        rows = self.predictions().drop_duplicates("sample_id")
        for fold, tested in rows.groupby("fold"):
            yield self.by_fold[name][fold], tested["sample_id"]

    @property
    def synthetic(self) -> bool:
        return bool(self.samples["synthetic"].any())

    @property
    def left_out(self) -> int:
        """How many of the listed cases are not among the samples."""
        return stored_settings(self.tables["samples"])["left_out"]
