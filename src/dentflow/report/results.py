"""A study's stored results, as a report reads them."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.cohort.labels import study_labels
from dentflow.evaluation.metrics import OVERALL, Task
from dentflow.evaluation.summary import METHOD
from dentflow.files import read_json
from dentflow.pipeline.looks import read_looks


@dataclass(frozen=True, eq=False)
class StudyResults:
    folder: Path
    settings: dict[str, Any]
    task: Task
    samples: pd.DataFrame
    notes: list[str]
    looks: list[dict[str, Any]]

    @classmethod
    def load(
        cls, folder: Path, samples: Path, notes: list[Path], looks: Path, settings: dict[str, Any]
    ) -> "StudyResults":
        table = pd.read_parquet(samples)
        table["label"], classes = study_labels(table["label"], settings["positive"])
        task = Task(classes, binary=settings["positive"] is not None)
        lines = [line for path in notes for line in read_json(path)]
        return cls(folder, settings, task, table, lines, read_looks(looks))

    @cache  # noqa: B019 - one instance lives as long as the job
    def table(self, name: str) -> pd.DataFrame:
        return pd.read_parquet(self.folder / f"{name}.parquet")

    def rows(self, name: str, **where: Any) -> pd.DataFrame:
        table = self.table(name)
        for column, value in where.items():
            table = table[table[column] == value]
        return table

    @property
    def protocol(self) -> str:
        """The protocol that the report leads with."""
        return self.settings["protocols"][0]

    @cached_property
    def lead(self) -> dict[str, str]:
        """The model, arm and variant that the report leads with."""
        return (
            self.rows("predictions", protocol=self.protocol, headline=True)
            .iloc[0][METHOD]
            .to_dict()
        )

    def predictions(self, protocol: str | None = None, **method: str) -> pd.DataFrame:
        return self.rows("predictions", protocol=protocol or self.protocol, **(method or self.lead))

    def score(self, metric: str, label: str = OVERALL, **where: Any) -> pd.Series:
        """One row of the metrics table; by default the lead's, pooled."""
        defaults = {"protocol": self.protocol, "scope": "pooled", **self.lead}
        return self.rows("metrics", metric=metric, **{"class": label}, **(defaults | where)).iloc[0]

    def baseline(self, metric: str, protocol: str | None = None) -> pd.Series:
        where = {"protocol": protocol or self.protocol, "metric": metric, "class": OVERALL}
        return self.rows("baseline", **where).iloc[0]

    def methods(self, protocol: str, **where: Any) -> list[dict[str, str]]:
        rows = self.rows("metrics", protocol=protocol, **where)
        return rows[METHOD].drop_duplicates().to_dict("records")

    def name(self, method: Any, prefix: str = "") -> str:
        """A method's model, with its arm and variant where the study has several."""
        parts = [p for p in METHOD if p == "model" or self.table("metrics")[p].nunique() > 1]
        return " · ".join(method[prefix + part] for part in parts)
