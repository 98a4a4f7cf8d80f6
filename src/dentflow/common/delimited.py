"""Rows of delimited text, without the silent loss that a stray quote causes."""

import csv
import io
from collections.abc import Iterator


class UnclosedQuote(csv.Error):
    def __init__(self, row: int) -> None:
        super().__init__(
            f'row {row} opens a quote (") that it does not close, which would swallow the rows '
            "below; close or remove the quote"
        )


def delimited_rows(content: bytes, delimiter: str) -> Iterator[list[str]]:
    lines: list[str] = []  # those of the row that is being read

    def remembered_lines() -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline=""):
            lines.append(line)
            yield line
        lines.append("")  # only an open quote makes a row reach past the end

    rows_read = 0
    try:
        for row in csv.reader(remembered_lines(), delimiter=delimiter, skipinitialspace=True):
            if len(lines) > 1 and _swallows_rows(lines, delimiter, len(row)):
                raise UnclosedQuote(rows_read + 1)
            lines.clear()
            rows_read += 1
            yield row
    except csv.Error:
        if len(lines) > 1:  # in a long file, the open cell outgrows the reader's limit first
            raise UnclosedQuote(rows_read + 1) from None
        raise


def _swallows_rows(lines: list[str], delimiter: str, cells: int) -> bool:
    """Whether a row of several lines comes from a stray quote, not from line breaks in a cell."""
    try:
        list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    # Two stray quotes, such as ditto marks, pair up. Then each line is a whole row by itself,
    # whereas prose has a space after its commas.
    return cells > 1 and all(
        line.count(delimiter) - line.count(f"{delimiter} ") == cells - 1
        for line in lines
        if line.strip()
    )
