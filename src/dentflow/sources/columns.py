"""What the sources of columns share when they read new cases: the clinical ones, and blanks."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from dentflow.arms.features import Features
from dentflow.cohort.feature_columns import clinical_columns
from dentflow.common.errors import InputError, quoted
from dentflow.common.layout import CLINICAL_PREFIX, Layout
from dentflow.common.tables import plain
from dentflow.sources.source import NewCases, Request


def radiomic_names(request: Request) -> list[str]:
    return [name for name in request.fit.needed_columns if not name.startswith(CLINICAL_PREFIX)]


def clinical_layout(request: Request) -> Layout:
    """Each clinical column is read as the kind that it was in training."""
    clinical = {
        name.removeprefix(CLINICAL_PREFIX): levels
        for name, levels in request.fit.needed_columns.items()
        if name.startswith(CLINICAL_PREFIX)
    }
    return replace(
        request.layout,
        clinical=list(clinical),
        categorical=[name for name, levels in clinical.items() if levels],
        levels={name: levels for name, levels in clinical.items() if levels},
        numeric=[name for name, levels in clinical.items() if not levels],
    )


def new_cases(
    request: Request,
    rows: pd.DataFrame,
    radiomic: pd.DataFrame,
    pictures: Sequence[bytes] = (),
    notes: Sequence[str] = (),
) -> NewCases:
    table = clinical_columns(rows).join(radiomic)
    for name, levels in request.fit.needed_columns.items():
        if levels:
            table[name] = _in_known_spelling(table[name], levels)
    blanks, used = table.isna().sum(axis=1).to_numpy(), table.shape[1]
    rows = rows.reset_index(drop=True).assign(
        seen_in_training=lambda rows: rows["key"].isin(request.saved.seen),
        values_filled_in=blanks,
        has_no_values=(blanks == used) & (used > 0),
    )
    rows.loc[blanks > used / 2, "warning"] = "Most of the values that the model uses are missing."
    if not used:
        notes = [*notes, "This model's selection was empty, so all cases get the same prediction."]
    return NewCases(rows, Features(table), list(pictures), list(notes))


def _in_known_spelling(values: pd.Series, levels: list[str]) -> pd.Series:
    spelt = values.dropna().map(plain).map({plain(level): level for level in levels})
    if unknown := sorted(set(values[spelt.index[spelt.isna()]])):
        name = str(values.name).removeprefix(CLINICAL_PREFIX)
        raise InputError(f"{name} is {quoted(unknown)}; the model knows {quoted(levels)}")
    return spelt
