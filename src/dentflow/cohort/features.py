"""Reading a user's table of features, and keeping out the columns that are none."""

import hashlib
import re
from pathlib import Path

import numpy as np
import pandas as pd

from dentflow.cells.numbers import not_numbers, parse_numbers
from dentflow.cohort.columns import Listing, name_samples, read_listing
from dentflow.common.digests import digest
from dentflow.common.errors import quoted
from dentflow.common.layout import Layout
from dentflow.common.tables import column_key

_DIAGNOSTICS = re.compile(r"(^|_)diagnostics_")
_ID_NAME = re.compile(
    r"(^|_)(id|index|mrn|no|nr|number|row|case|patient|subject|unnamed:?)(_\d+)?$"
)
_ODD_NUMBER = r"\([\d.,]+\)|[\d.,]+-|[<>≤≥] ?[\d.,]+|[+-]?\d+[.,]\d+"
_ROWS_TO_JUDGE = 10  # in fewer, a column may look like an ID by chance
_VALUES_TO_IDENTIFY = 5  # with fewer, two patients may have equal rows by chance


def read_feature_table(path: Path, layout: Layout) -> tuple[Listing, pd.DataFrame]:
    """Return the listing, with a `key` for each row's values, and the numeric features."""
    listing = read_listing(path, layout)
    rows, text = listing.rows, listing.others
    if repeated := sorted(set(text.columns[text.columns.duplicated()])):
        listing.problems.append(f"the columns {quoted(repeated)} occur twice; rename or drop one")
    text = text.loc[:, ~text.columns.duplicated()]
    values, unread = parse_numbers(text)
    mostly_unread = text.columns[unread.sum() > values.count()]
    dropped = {
        "PyRadiomics diagnostics": [c for c in text if _DIAGNOSTICS.search(column_key(c))],
        "text": [c for c in mostly_unread if not _are_odd_numbers(text.loc[unread[c], c])],
        "identifiers": [c for c in text if _is_identifier(values[c], rows["patient_id"])],
        "constant": list(text.columns[(values.nunique() < 2) & (unread.sum() < 2)]),
    }
    for reason, columns in dropped.items():
        if columns := [column for column in columns if column in values]:
            listing.notes.append(f"These columns were left out as {reason}: {quoted(columns)}.")
            values = values.drop(columns=columns)
    for column in values.columns[unread[values.columns].any()]:
        listing.problems += not_numbers(text[column], unread[column])
    if values.empty:
        listing.problems.append("no column holds a numeric feature that varies")
    if blanks := int(values.isna().to_numpy().sum()):
        listing.notes.append(
            f"{blanks} feature values are blank or infinite; each fold fills them in."
        )

    values = values[sorted(values.columns)]
    name_rows(listing, values)
    return listing, values


def name_rows(listing: Listing, values: pd.DataFrame) -> None:
    """Give each row a key for its values, and an ID that does not depend on the order of rows."""
    rows, keys = listing.rows, row_keys(values)
    patients = rows["patient_id"].where(rows["patient_id"] != "", "row")
    ids = patients.where(~patients.duplicated(keep=False), patients + "#" + keys.str[:8])
    twin = rows.sort_values("label").groupby(ids).cumcount().reindex(ids.index)
    name_samples(listing, ids.where(twin == 0, ids + "-" + twin.astype(str)))
    rows["key"] = keys.where(_is_telling(values), keys + rows["sample_id"].map(digest))


def telling_keys(values: pd.DataFrame) -> pd.Series:
    """Of the rows that have enough values to be told from any other patient's."""
    return row_keys(values[_is_telling(values)])


def _is_telling(values: pd.DataFrame) -> pd.Series:
    return values.count(axis=1) >= _VALUES_TO_IDENTIFY


def row_keys(values: pd.DataFrame) -> pd.Series:
    """A name for each row's numbers."""
    numbers = np.ascontiguousarray(np.nan_to_num(values.to_numpy(float), nan=np.inf))
    keys = [hashlib.sha256(row.data).hexdigest()[:32] for row in numbers]
    return pd.Series(keys, values.index, dtype=str)


def _are_odd_numbers(cells: pd.Series) -> bool:
    """As `(1.5)`, `<0.1`, or with the other decimal mark. They are to be corrected, not dropped."""
    return bool(cells.str.fullmatch(_ODD_NUMBER).all())


def _is_identifier(values: pd.Series, patients: pd.Series) -> bool:
    numbers = values.to_numpy()
    if len(numbers) < _ROWS_TO_JUDGE or (numbers % 1 != 0).any():
        return False
    distinct = len(np.unique(numbers))
    counter = distinct == len(numbers) and np.ptp(numbers) < 1.2 * len(numbers)
    named = _ID_NAME.search(column_key(str(values.name))) and distinct > len(numbers) / 4
    digits = pd.to_numeric(patients.str.replace(r"\D", "", regex=True), errors="coerce")
    return bool(counter or named or (digits == numbers).all())
