"""What the checks of a table have to say."""

from dataclasses import dataclass, field

import pandas as pd

_ROWS_SHOWN = 10


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)  # these refuse the table
    notes: list[str] = field(default_factory=list)

    def add(self, other: "Findings") -> None:
        self.problems += other.problems
        self.notes += other.notes


def in_rows(chosen: pd.Series) -> str:
    """The rows where a column is true, as in `rows 3, 7`."""
    numbers = [str(number) for number in chosen.index[chosen]]
    rest = f" and {len(numbers) - _ROWS_SHOWN} more" if len(numbers) > _ROWS_SHOWN else ""
    return f"{'row' if len(numbers) == 1 else 'rows'} {', '.join(numbers[:_ROWS_SHOWN])}{rest}"
