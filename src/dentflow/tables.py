"""The one reader for tables that users bring: CSV, TSV, gzip, xlsx and Parquet."""

import csv
import gzip
import io
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from dentflow.errors import InputError, quoted

_DELIMITERS = ",;\t|"
_ROWS_SEARCHED_FOR_HEADER = 20


def plain(text: str) -> str:
    """Text without its case and stray spaces."""
    return " ".join(text.split()).casefold()


def column_key(name: str) -> str:
    """A header as it is matched: `Patient ID` is `patient_id`."""
    return "_".join(plain(name.replace("_", " ").replace("-", " ")).split())


def read_user_table(path: Path, expected: Collection[str]) -> pd.DataFrame:
    """Return every cell as stripped text, indexed by the row number that a spreadsheet shows.

    The header is the first row that names most of the `expected` columns, so titles may precede it.
    """
    try:
        readings = _readings(path)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8' or xlsx") from None
    except Exception as error:  # each format's library raises its own types
        raise InputError(f"{path} cannot be read as a table: {error}") from error

    wanted = {column_key(name) for name in expected}
    candidates = [
        (rows, number)
        for rows in readings
        for number, row in enumerate(rows[:_ROWS_SEARCHED_FOR_HEADER])
        if any(cell.strip() for cell in row)
    ]
    if not candidates:
        raise InputError(f"{path} is empty")

    def likeness(candidate: tuple[list[list[str]], int]) -> int:
        return len(wanted & {column_key(cell) for cell in candidate[0][candidate[1]]})

    return _below_header(path, *max(candidates, key=likeness))


def find_column(table: pd.DataFrame, name: str) -> str | None:
    matches = [column for column in table.columns if column_key(column) == column_key(name)]
    if len(matches) > 1:
        raise InputError(f"the columns {quoted(matches)} have the same name; keep one")
    return matches[0] if matches else None


def _readings(path: Path) -> list[list[list[str]]]:
    """The ways to see the file as rows of text: one for each sheet, or for each delimiter."""
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        table = pd.read_parquet(path).convert_dtypes().astype("string").fillna("")
        return [[list(table.columns), *table.to_numpy().tolist()]]
    if suffix in (".xlsx", ".xlsm"):
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=str, na_filter=False)
        return [sheet.to_numpy().tolist() for sheet in sheets.values()]
    content = gzip.decompress(path.read_bytes()) if suffix == ".gz" else path.read_bytes()
    text = content.decode("utf-8-sig")
    return [
        list(csv.reader(io.StringIO(text, newline=""), delimiter=mark, skipinitialspace=True))
        for mark in _DELIMITERS
        if mark == "," or mark in text
    ]


def _below_header(path: Path, rows: list[list[str]], header_at: int) -> pd.DataFrame:
    header = [cell.strip() for cell in rows[header_at]]
    body = {}
    for number, row in enumerate(rows[header_at + 1 :], start=header_at + 2):
        cells = [cell.strip() for cell in row]
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, row {number}: more cells than the header has; "
                "put quotes around a value that holds the delimiter"
            )
        if any(cells) and cells != header:
            body[number] = (cells + [""] * len(header))[: len(header)]
    table = pd.DataFrame(list(body.values()), index=list(body), columns=header, dtype=str)
    return table.loc[:, [bool(name) for name in header]]
