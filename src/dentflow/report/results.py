"""Stored results, as a report reads them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.cohort.labels import labelled_samples
from dentflow.common.files import read_json
from dentflow.common.paths import INGESTED, LOOKS, PROVENANCE, SAMPLES, SPLIT_NOTES, slug
from dentflow.config.cohorts import Cohort
from dentflow.config.root import Config
from dentflow.evaluation.metrics import OVERALL
from dentflow.evaluation.predictions import METHOD
from dentflow.report.words import method_name
from dentflow.splits.looks import read_looks
from dentflow.targets.target import Target


@dataclass(frozen=True, eq=False)
class Results:
    """The tables in one folder. `protocol` and `lead` are what its report leads with."""

    folder: Path
    target: Target
    protocol: str
    lead: dict[str, str]

    @cache  # noqa: B019 - one instance lives as long as the job
    def table(self, name: str) -> pd.DataFrame:
        return pd.read_parquet(self.folder / f"{name}.parquet")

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
        own = {"protocol": self.protocol, "scope": "pooled", **self.lead} | where
        return self._scores[*(own[key] for key in ("protocol", "scope", *METHOD)), metric, label]

    def estimate(self, metric: str, label: str = OVERALL) -> float:
        return self.score(metric, label)["estimate"]

    @cached_property
    def _scores(self) -> dict[Any, Any]:
        table = self.table("metrics").set_index(["protocol", "scope", *METHOD, "metric", "class"])
        return table.to_dict("index")

    def baseline(self, metric: str, protocol: str | None = None) -> pd.Series:
        where = {"protocol": protocol or self.protocol, "metric": metric, "class": OVERALL}
        return self.rows("baseline", **where).iloc[0]

    def methods(self, protocol: str, **where: Any) -> list[dict[str, str]]:
        rows = self.rows("metrics", protocol=protocol, **where)
        return rows[METHOD].drop_duplicates().to_dict("records")

    def name(self, method: Any, prefix: str = "") -> str:
        """A method's model, with its arm and variant where the study has several."""
        return method_name(
            *(method[prefix + part] if part in self._told else "" for part in METHOD)
        )

    @cached_property
    def _told(self) -> list[str]:
        return [p for p in METHOD if p == "model" or self.table("metrics")[p].nunique() > 1]


@dataclass(frozen=True, eq=False)
class StudyResults(Results):
    study: Any  # the settings that really ran
    cohort: Cohort
    samples: pd.DataFrame
    provenance: dict[str, Any]

    @classmethod
    def load(cls, folder: Path) -> "StudyResults":
        provenance = read_json(folder.parent / PROVENANCE.format(study=folder.name))
        config = Config.model_validate(provenance["config"])
        study = config.studies[folder.name]
        samples, target = labelled_samples(
            folder.parent / SAMPLES.format(cohort=study.cohort), study.positive
        )
        lead = dict(zip(METHOD, study.headlines[0], strict=True))
        cohort, protocol = config.cohorts[study.cohort], study.protocols[0]
        return cls(folder, target, protocol, lead, study, cohort, samples, provenance)

    def path(self, pattern: str, **parts: object) -> Path:
        """One of `dentflow.common.paths`, for this study and its cohort."""
        own = {"study": self.folder.name, "cohort": self.study.cohort}
        return self.folder.parent / pattern.format(**own, **parts)

    @cache  # noqa: B019 - as above
    def cohort_table(self, pattern: str) -> pd.DataFrame:
        return pd.read_parquet(self.path(pattern))

    def lead_files(self, pattern: str) -> Iterator[tuple[Path, pd.Series]]:
        """A file of each fit behind the headline, with the samples that the fit was tested on."""
        rows = self.predictions()
        seed = rows["seed"].iloc[0]
        run = {"protocol": self.protocol, "model": slug(self.lead["model"]), "seed": seed}
        for fold, tested in rows[rows["seed"] == seed].groupby("fold"):
            yield self.path(pattern, fold=slug(fold), **run), tested["sample_id"]

    @property
    def synthetic(self) -> bool:
        return bool(self.samples["synthetic"].any())

    @property
    def notes(self) -> list[str]:
        return read_json(self.path(INGESTED))["notes"] + read_json(self.path(SPLIT_NOTES))

    @property
    def looks(self) -> list[dict[str, Any]]:
        return read_looks(self.path(LOOKS))
