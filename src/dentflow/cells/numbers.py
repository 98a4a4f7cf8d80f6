"""Numbers as tables hold them: with decimal points or commas, digit groups, and blanks."""

import numpy as np
import pandas as pd

from dentflow.cells.missing import MISSING

_EITHER_WAY = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234 may be about one or about a thousand


def _number_pattern(decimal: str, group: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group} '’]\d{{3}})+)"
    return rf"[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?"


def parse_numbers(text: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the values, and which cells are neither a clear number nor blank. Those are NaN.

    One decimal mark holds for the whole table: the one that most of its clear cells use.
    """
    cells = pd.Series(text.to_numpy().ravel(), dtype=str).str.lower()
    cells = cells.str.replace("−", "-").str.replace("[\u00a0\u202f]", " ", regex=True)
    by_point, by_comma = (cells.str.fullmatch(_number_pattern(*marks)) for marks in (".,", ",."))
    points, commas = (by_point & ~by_comma).sum(), (by_comma & ~by_point).sum()
    readable, group = (by_comma, ".") if commas > points else (by_point, ",")
    if not points and not commas:
        readable = readable & ~(cells.str.fullmatch(_EITHER_WAY) & cells.str.contains(","))
    digits = cells[readable].str.replace(f"[{group} '’]", "", regex=True).str.replace(",", ".")
    values = np.full(len(cells), np.nan)
    values[readable] = digits.to_numpy(object).astype(float)
    values[np.isinf(values)] = np.nan
    unclear = ~readable.to_numpy()
    unclear[unclear] = ~cells[unclear].str.fullmatch(f"{MISSING}|none|[+-]?(inf|infinity|∞)")
    parts = values, unclear
    parsed, unread = (pd.DataFrame(p.reshape(text.shape), text.index, text.columns) for p in parts)
    return parsed, unread


def not_numbers(text: pd.Series, unread: pd.Series) -> list[str]:
    return [
        f"row {number}: {text.name} is {cell!r}, which is not clearly a number; "
        "write it as in -1234.5, or leave it blank"
        for number, cell in text[unread].items()
    ]
