"""A table as a page shows it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

Selection = Mapping[str, str]  # an option for some of the case browser's filters
Place = tuple[int, int]  # a cell's row and column

# In ems, as page.css has them. A letter's width is that of a wide, bold font.
_LETTER, _PADDING, _LONG_CELL, _SHADED_CELL, _SECOND_LINE = 0.7, 1.1, 12, 3.2, 0.7


def is_long(cell: object) -> bool:
    """Such a cell may break anywhere."""
    first_line = str(cell).partition("\n")[0]
    return len(first_line) > 40 or _longest_word(first_line) > 24


@dataclass(frozen=True)
class Grid:
    table: pd.DataFrame
    selections: Mapping[Place, Selection] = field(default_factory=dict)  # cells that list cases
    shades: Mapping[Place, float] = field(default_factory=dict)  # from 0 to 1
    across: str = ""  # a heading over all columns but the first

    @property
    def least_width(self) -> int:
        """In ems, with every line broken that can be. It sets the size of print that fits."""
        least = _SHADED_CELL if self.shades else 0
        widths = (
            max([least, _LETTER * _longest_word(str(title)), *map(_cell_width, cells)])
            for title, cells in self.table.items()
        )
        return math.ceil(sum(width + _PADDING for width in widths))


def _cell_width(cell: object) -> float:
    first_line, _, second_line = str(cell).partition("\n")
    first = _LONG_CELL if is_long(cell) else _LETTER * _longest_word(first_line)
    return max(first, _SECOND_LINE * _LETTER * len(second_line))


def _longest_word(text: str) -> int:
    return max(map(len, text.split()), default=0)
