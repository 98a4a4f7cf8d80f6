"""A saved model, and applying it to new cases."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from dentflow.arms.kinds import ARMS
from dentflow.arms.saved import NOVELTY_FILE, SavedModel
from dentflow.common.errors import InputError, refuse
from dentflow.common.layout import BOX_COLUMNS
from dentflow.common.tables import column_key
from dentflow.images.fingerprint import are_among
from dentflow.model.novelty import Novelty
from dentflow.sources.inputs import is_table, layout_for
from dentflow.sources.kinds import SOURCES
from dentflow.sources.source import NewCases, Request
from dentflow.targets.target import Target

Place = str | PathLike[str]
_ABOUT_EACH_CASE = ["seen_in_training", "values_filled_in", "warning", "image"]


@dataclass(frozen=True)
class Applied:
    predictions: pd.DataFrame
    cases: NewCases
    asks_for_validation: bool  # by a column of labels; folders and annotations just have them

    @property
    def labelled(self) -> bool:
        return "label" in self.predictions


class Model:
    """Loading it unpickles nothing, and needs no network."""

    def __init__(self, folder: Place) -> None:
        self.folder = Path(folder)
        self.saved = SavedModel.load(self.folder)
        self.saved.check_files(self.folder)
        try:
            self.source, arm = SOURCES[self.saved.source], ARMS[self.saved.arm]
            self.arm, self.fit = arm.load(self.folder, self.saved)
        except (KeyError, TypeError) as error:
            raise InputError(f"the model in {folder} is damaged: {error!r}") from None
        novelty = self.folder / NOVELTY_FILE
        self.novelty = Novelty.load(novelty) if novelty.exists() else None

    @property
    def classes(self) -> list[str]:
        return self.saved.classes

    def predict(
        self,
        inputs: Place | Sequence[Place] | pd.DataFrame,
        columns: Mapping[str, str] | None = None,
        threads: int = 1,
        labels: bool = True,
    ) -> pd.DataFrame:
        """One row for each case, with its prediction, scores and flags. It writes no file.

        `inputs` are image files, folders of them, annotations, or one manifest or feature table,
        which may be a DataFrame. `columns` maps dentflow's names to the table's, as in
        `{"label": "Target"}`. Without `labels`, any that the input has are not read.
        """
        if isinstance(inputs, pd.DataFrame):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "cases.parquet")
                named = [*self.saved.columns.items(), *(columns or {}).items()]
                _with_absolute_paths(inputs, named).to_parquet(path, index=False)
                return self.predict(path, columns, threads, labels)
        return self.apply(inputs, columns, False, threads, labels).predictions

    def apply(
        self,
        inputs: Place | Sequence[Place],
        columns: Mapping[str, str] | None,
        pictures: bool,
        threads: int,
        labels: bool = True,
    ) -> Applied:
        paths = [Path(inputs)] if isinstance(inputs, str | PathLike) else list(map(Path, inputs))
        if not paths:
            raise InputError("there is no input to predict from")
        target = self.fit.target
        layout = target.layout(layout_for(self.saved, paths, columns or {}, labels))
        with tempfile.TemporaryDirectory() as folder:
            work = Path(folder)
            cases = self.source.read(
                Request(self.saved, self.folder, self.fit, paths, layout, pictures, threads, work)
            )
        if "radiograph" in cases.rows:
            cases = replace(cases, rows=_on_radiographs(cases.rows, self.saved))
        rows, names = cases.rows, pd.Index(cases.rows["sample_id"])
        table = self.arm.predict(self.fit, cases.features, names)
        table["unlike_training"] = rows["warning"] != ""
        if self.novelty:
            coordinates = self.arm.coordinates(self.fit, cases.features, names)
            table["novelty"] = self.novelty.scores(coordinates)
            table["unlike_training"] |= table["novelty"] > 1
        if "has_no_values" in rows:  # the call would be that of an average patient
            blanks = {"predicted": ""} | dict.fromkeys(target.score_columns, np.nan)
            for column, blank in blanks.items():
                table.loc[rows["has_no_values"], column] = blank
        about = ["mask"] if self.saved.masks else []
        labelled = (rows["label"] != "").all()
        if labelled or (rows["patient_id"] != rows["sample_id"]).any():
            about.append("patient_id")
        if labelled:
            about.append("label")
            rows = target.labelled(rows)
        table = table.join(rows.filter([*_ABOUT_EACH_CASE, *BOX_COLUMNS, *about]))
        is_mapped = "label" in layout.columns or bool(layout.label_columns)
        is_remembered = is_mapped and "label" not in (columns or {})
        return Applied(table, cases, is_table(paths[0]) and not is_remembered)


def _on_radiographs(rows: pd.DataFrame, saved: SavedModel) -> pd.DataFrame:
    """Any box counts as seen if its radiograph was."""
    prints = list(rows["radiograph_fingerprint"].unique())
    copies = list(compress(prints, are_among(prints, saved.fingerprints)))
    seen = rows["radiograph_key"].isin(saved.seen) | rows["radiograph_fingerprint"].isin(copies)
    return rows.assign(image=rows["radiograph"], seen_in_training=rows["seen_in_training"] | seen)


def _with_absolute_paths(table: pd.DataFrame, columns: Sequence[tuple[str, str]]) -> pd.DataFrame:
    """A DataFrame's paths start at the working directory."""
    table = table.rename(columns=str)
    files = {"image", "mask"}
    files |= {column_key(name) for role, name in columns if role in files}
    for name in table.select_dtypes(exclude="number"):
        if column_key(name) in files or column_key(name).startswith("mask_"):
            paths = table[name].replace("", None)
            table[name] = paths.map(lambda path: str(Path(path).absolute()), na_action="ignore")
    return table


def check_fit_for_validation(predictions: pd.DataFrame, target: Target) -> None:
    names = predictions["sample_id"]
    refuse(
        "a validation needs new cases, but the model was trained on these; leave them out",
        list(names[predictions["seen_in_training"]]),
    )
    refuse(
        "these cases have none of the values that the model uses; leave them out",
        list(names[~target.has_prediction(predictions)]),
    )
