"""Neutral numbers, which stand for cases in whatever is made for sharing."""

import pandas as pd

_SMALLEST, _CHOICES = 1_000_000, 9_000_000


def case_numbers(samples: pd.DataFrame) -> pd.Series:
    """From each case's content, so that a number stays as the cohort grows, and hints at no ID."""
    numbers: dict[int, None] = {}
    for key in samples["key"]:
        number = int(key[:12], 16) % _CHOICES
        while _SMALLEST + number in numbers:
            number = (number + 1) % _CHOICES
        numbers[_SMALLEST + number] = None
    return pd.Series(list(numbers), samples.index)
