"""`dentflow.load_results`."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from dentflow.common.errors import InputError
from dentflow.common.results import read_table

_VERDICT_COLUMNS = ["question", "protocol", "answer", "p", "sentence"]


@dataclass(frozen=True, repr=False)
class Results:
    """A study's tables, as docs/outputs.md describes them. `tables` has all of them by name."""

    tables: dict[str, pd.DataFrame]

    @property
    def predictions(self) -> pd.DataFrame:
        return self.tables["predictions"]

    @property
    def metrics(self) -> pd.DataFrame:
        return self.tables["metrics"]

    @property
    def comparisons(self) -> pd.DataFrame:
        return self.tables["comparisons"]

    @property
    def verdicts(self) -> pd.DataFrame:
        """Empty for a folder that version 0.2 wrote."""
        return self.tables.get("verdicts", pd.DataFrame(columns=_VERDICT_COLUMNS))

    def __repr__(self) -> str:
        return f"Results(tables: {', '.join(self.tables)})"


def load_results(study_folder: str | PathLike[str]) -> Results:
    """Read the tables of a finished study, from `<output>/<study>`."""
    folder = Path(study_folder)
    if not (folder / "predictions.parquet").is_file():
        raise InputError(f"{folder} has no predictions.parquet; give a finished study's folder")
    paths = (path for path in sorted(folder.glob("[!.]*.parquet")) if len(path.suffixes) == 1)
    return Results({path.stem: read_table(path) for path in paths})
