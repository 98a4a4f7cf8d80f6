"""Feature tables say why a region has no values, in their `diagnostics_…outcome` columns."""

from collections.abc import Iterable

import pandas as pd

from dentflow.common.errors import quoted

_OUTCOME = r"^diagnostics_.*outcome$"


def join_features(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """One table, whose order of rows and columns does not depend on how cases were shared out."""
    table = pd.concat(parts, ignore_index=True)
    outcomes = table.filter(regex=_OUTCOME).columns
    table[outcomes] = table[outcomes].fillna("absent")
    leading = [column for column in ("sample_id", "perturbation") if column in table]
    order = [*leading, *sorted(outcomes), *table.columns.difference([*leading, *outcomes])]
    return table[order].sort_values(leading, ignore_index=True)


def outcome_notes(features: pd.DataFrame) -> list[str]:
    notes = []
    for column in features.filter(regex=_OUTCOME):
        region = column.removeprefix("diagnostics_").removesuffix("outcome").rstrip("_")
        for outcome, rows in features[features[column] != "ok"].groupby(column):
            notes.append(
                f"{len(rows)} cases lack features of {f'“{region}”' if region else 'their mask'} "
                f"({outcome}): {quoted(rows['sample_id'])}."
            )
    return notes
