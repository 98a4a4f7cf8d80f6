"""The one reader for tables that users bring: CSV, TSV, gzip, xlsx and Parquet."""

import csv
import gzip
import io
import unicodedata
import zipfile
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from dentflow.common.errors import InputError, quoted

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".xlsx", ".xlsm", ".parquet")
MAX_ROWS = 1_000_000
MAX_BYTES = 500_000_000
MAX_CELLS = 50_000_000
_DELIMITERS = ",;\t|"
_ROWS_SEARCHED_FOR_HEADER = 20
Reading = Callable[[], Iterable[Sequence[str]]]


def plain(text: str) -> str:
    """Text without its case and stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def column_key(name: str) -> str:
    """A header as it is matched: `Patient ID` is `patient_id`."""
    return "_".join(plain(name.replace("_", " ").replace("-", " ")).split())


def read_user_table(path: Path, expected: Collection[str]) -> pd.DataFrame:
    """Return every cell as stripped text, indexed by the row number that a spreadsheet shows.

    The header is the first row that names most of the `expected` columns, so titles may precede it.
    """
    try:
        return _below_header(path, *_find_header(path, expected))
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path} does not exist") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8' or xlsx") from None
    except Exception as error:  # each format's library raises its own types
        raise InputError(f"{path} cannot be read as a table: {error}") from error


def find_column(table: pd.DataFrame, name: str) -> str | None:
    matches = [column for column in table.columns if column_key(column) == column_key(name)]
    if len(matches) > 1:
        raise InputError(f"the columns {quoted(matches)} have the same name; keep one")
    return matches[0] if matches else None


def _check_size(path: Path, rows: int = 0, size: int = 0, cells: int = 0) -> None:
    limits = (rows, MAX_ROWS, "rows"), (size, MAX_BYTES, "bytes"), (cells, MAX_CELLS, "cells")
    for count, limit, unit in limits:
        if count > limit:
            raise InputError(f"{path} is over the limit of {limit:,} {unit}")


def _find_header(path: Path, expected: Collection[str]) -> tuple[Reading, int]:
    wanted = {column_key(name) for name in expected}
    candidates = [
        (len(wanted & set(map(column_key, row))), reading, number)
        for reading in _readings(path)
        for number, row in enumerate(islice(reading(), _ROWS_SEARCHED_FOR_HEADER))
        if any(cell.strip() for cell in row)
    ]
    if not candidates:
        raise InputError(f"{path} is empty")
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def _readings(path: Path) -> list[Reading]:
    """The ways to see the file as rows of text: one for each sheet, or for each delimiter."""
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        about = pq.read_metadata(path)
        _check_size(path, rows=about.num_rows, cells=about.num_rows * about.num_columns)
        table = pd.read_parquet(path)
        table = table.reset_index(drop=table.index.names == [None])
        table = table.convert_dtypes().astype("string").fillna("")
        return [[list(table.columns), *table.to_numpy().tolist()].copy]
    if suffix in (".xlsx", ".xlsm"):
        with zipfile.ZipFile(path) as archive:
            _check_size(path, size=sum(part.file_size for part in archive.infolist()))
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=str, na_filter=False)
        return [sheet.fillna("").to_numpy().tolist for sheet in sheets.values()]
    with gzip.open(path) if suffix == ".gz" else path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    _check_size(path, rows=content.count(b"\n") - 1, size=len(content))

    def rows(delimiter: str) -> Iterable[list[str]]:
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline="")
        return csv.reader(text, delimiter=delimiter, skipinitialspace=True)

    header_area = content[: csv.field_size_limit()]
    marks = [mark for mark in _DELIMITERS if mark.encode() in header_area] or [","]
    return [partial(rows, mark) for mark in marks if _splits(partial(rows, mark))]


def _splits(reading: Reading) -> bool:
    """With the wrong delimiter, a wide row is one field that is too long."""
    try:
        list(islice(reading(), _ROWS_SEARCHED_FOR_HEADER))
    except csv.Error:
        return False
    return True


def _below_header(path: Path, reading: Reading, header_at: int) -> pd.DataFrame:
    rows = islice(reading(), header_at, None)
    header = [cell.strip() for cell in next(rows)]
    body: dict[int, list[str]] = {}
    for number, row in enumerate(rows, start=header_at + 2):
        cells = [cell.strip() for cell in row]
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, row {number}: more cells than the header has; "
                "put quotes around a value that holds the delimiter"
            )
        if any(cells) and cells != header:
            body[number] = (cells + [""] * len(header))[: len(header)]
            _check_size(path, rows=len(body), cells=len(body) * len(header))
    table = pd.DataFrame(list(body.values()), index=list(body), columns=header, dtype=object)
    return table.loc[:, [bool(name) for name in header]]
