"""The one reader for tables that users bring: CSV, TSV, gzip, xlsx and Parquet."""

import csv
import gzip
import re
import unicodedata
import zipfile
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from dentflow.common.delimited import UnclosedQuote, delimited_rows
from dentflow.common.errors import InputError, quoted

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".xlsx", ".xlsm", ".parquet")
MAX_ROWS = 1_000_000
MAX_BYTES = 500_000_000
MAX_CELLS = 50_000_000
_DELIMITERS = ",;\t|"
_ROWS_SEARCHED_FOR_HEADER = 20
_PADDING = " \t\r\n\v\f\0\u00a0\u2002\u2003\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
_CODE_FENCE = "```"  # ends a table that was copied from a chat or a README
_FORMULA_GUARD = re.compile(r"^'(?=\s*[=+@-])")


@dataclass(frozen=True)
class _Reading:
    """One way to see a file as rows of text: a sheet, or the text split at one delimiter."""

    rows: Callable[[], Iterable[Sequence[str]]]
    sheet: str = ""
    hidden: bool = False


@dataclass(frozen=True)
class _Header:
    reading: _Reading
    position: int
    names: frozenset[str]


@lru_cache(maxsize=2**16)  # a column repeats its few values in every row
def plain(text: str) -> str:
    """Text without its case and stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def column_key(name: str) -> str:
    """A header as it is matched: `Patient ID` is `patient_id`."""
    return "_".join(plain(name.replace("_", " ").replace("-", " ")).split())


def unguarded(text: str) -> str:
    """Text without the apostrophe that keeps a spreadsheet from running `+ve` as a formula."""
    return _FORMULA_GUARD.sub("", text)


def read_user_table(
    path: Path, expected: Collection[str], needed: Collection[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """Return every cell as stripped text, and notes on the parts of the file that were not read.

    Rows have the numbers that a spreadsheet shows. The header is the first row that names most of
    the `needed` columns, and then of the `expected` ones, so titles may precede it.
    """
    try:
        header, notes = _find_header(path, _keys(expected), _keys(needed))
        table = _below_header(path, header)
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path} does not exist") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8' or xlsx") from None
    except Exception as error:  # each format's library raises its own types
        raise InputError(f"{path} cannot be read as a table: {error}") from error
    # Values without a name in the first column are the row numbers of pandas or R.
    notes += [
        f"Column {position + 1} has values but no name, so it is not used."
        for position, name in enumerate(table.columns)
        if position and not name and table.iloc[:, position].any()
    ]
    return table.loc[:, table.columns != ""], notes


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


def _keys(names: Iterable[str]) -> frozenset[str]:
    return frozenset(column_key(name) for name in names) - {""}


def _find_header(
    path: Path, expected: frozenset[str], needed: frozenset[str]
) -> tuple[_Header, list[str]]:
    def fit(header: _Header) -> tuple[int, int]:
        return len(needed & header.names), len(expected & header.names)

    candidates = [_first_rows(reading) for reading in _readings(path)]
    headers = [max(rows, key=fit) for rows in candidates if rows]
    if not headers:
        raise InputError(f"{path} is empty")
    visible = [header for header in headers if not header.reading.hidden]
    if not any(needed <= header.names for header in visible):
        hidden = [h.reading.sheet for h in headers if h.reading.hidden and needed <= h.names]
        if hidden:
            raise InputError(f"{path} has its table on the hidden sheet {quoted(hidden)}; show it")
    if not headers[0].reading.sheet:
        return max(headers, key=fit), []

    filled = [header for header in visible if _has_rows(header)]
    best = max(filled or visible or headers, key=lambda header: (fit(header), len(header.names)))
    tables = [h.reading.sheet for h in filled if _is_same_kind(h, best, needed)]
    if len(tables) > 1:
        raise InputError(
            f"{path} has a table on each of the sheets {quoted(tables)}; "
            "put all rows on one sheet, and hide or delete the others"
        )
    others = [header.reading.sheet for header in headers if header is not best]
    note = f"Only the sheet {best.reading.sheet!r} is read, not {quoted(others)}."
    return best, [note] if others else []


def _first_rows(reading: _Reading) -> list[_Header]:
    """The rows that might be the header."""
    rows = []
    try:
        for position, row in enumerate(islice(reading.rows(), _ROWS_SEARCHED_FOR_HEADER)):
            if names := _keys(_cleaned(row)):
                rows.append(_Header(reading, position, names))
    except UnclosedQuote:
        # This may be the wrong delimiter. If not, reading the body names the quote.
        return rows or [_Header(reading, 0, frozenset())]
    except csv.Error:  # with the wrong delimiter, a wide row is one cell that is too long
        return []
    return rows


def _has_rows(header: _Header) -> bool:
    return any(map(any, islice(header.reading.rows(), header.position + 1, None)))


def _is_same_kind(header: _Header, best: _Header, needed: frozenset[str]) -> bool:
    """Whether a sheet holds cases as the best one does, not notes or a summary by class."""
    shares_most_names = 2 * len(header.names & best.names) > len(best.names)
    return shares_most_names or (len(needed) > 1 and needed <= header.names)


def _readings(path: Path) -> list[_Reading]:
    suffix = path.suffix.lower()
    if not path.stat().st_size:
        return []
    if suffix == ".parquet":
        about = pq.read_metadata(path)
        _check_size(path, rows=about.num_rows, cells=about.num_rows * about.num_columns)
        table = pd.read_parquet(path)
        table = table.reset_index(drop=table.index.names == [None])
        table = table.convert_dtypes().astype("string").fillna("")
        return [_Reading([list(map(str, table.columns)), *table.to_numpy().tolist()].copy)]
    if suffix in (".xlsx", ".xlsm"):
        return _sheets(path)
    if suffix in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: {suffix} files are not read; save it as xlsx or 'CSV UTF-8'")
    with gzip.open(path) if suffix == ".gz" else path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    _check_size(path, rows=content.count(b"\n") - 1, size=len(content))
    header_area = content[: csv.field_size_limit()]
    marks = [mark for mark in _DELIMITERS if mark.encode() in header_area] or [","]
    return [_Reading(partial(delimited_rows, content, mark)) for mark in marks]


def _sheets(path: Path) -> list[_Reading]:
    with zipfile.ZipFile(path) as archive:
        _check_size(path, size=sum(part.file_size for part in archive.infolist()))
    with pd.ExcelFile(path, engine="openpyxl") as workbook:
        sheets = pd.read_excel(workbook, sheet_name=None, header=None, dtype=str, na_filter=False)
        hidden = {sheet.title for sheet in workbook.book if sheet.sheet_state != "visible"}
    return [
        _Reading(cells.fillna("").to_numpy().tolist, name, name in hidden)
        for name, cells in sheets.items()
    ]


def _cleaned(row: Sequence[str]) -> list[str]:
    cells = [cell.strip(_PADDING) for cell in row]
    return list(map(unguarded, cells)) if "'" in "".join(cells) else cells


def _below_header(path: Path, header: _Header) -> pd.DataFrame:
    rows = map(_cleaned, islice(header.reading.rows(), header.position, None))
    names = next(rows)
    body: dict[int, list[str]] = {}
    for number, cells in enumerate(rows, start=header.position + 2):
        if any(cells[len(names) :]):
            raise InputError(
                f"{path}, row {number}: more cells than the header has; "
                "put quotes around a value that holds the delimiter"
            )
        if any(cells) and cells != names and cells != [_CODE_FENCE]:
            body[number] = (cells + [""] * len(names))[: len(names)]
            _check_size(path, rows=len(body), cells=len(body) * len(names))
    return pd.DataFrame(list(body.values()), index=list(body), columns=names, dtype=object)
