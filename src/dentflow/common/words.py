"""Lists and numbers in sentences."""

import math
from collections.abc import Iterable


def listed(items: Iterable[str]) -> str:
    *first, last = list(items) or ["none"]
    return f"{', '.join(first)} and {last}" if first else last


def counted(count: int, one: str, several: str) -> str:
    return f"{count} {one if count == 1 else several}"


def decimals_for(size: float, usual: int) -> int:
    """For numbers of about this size, given the decimals of those between 1 and 10."""
    return max(usual - math.floor(math.log10(size)), 0) if 1e-9 < size < math.inf else usual


def rounded(value: float, digits: int = 3) -> str:
    """To so many significant digits, but with all of its whole part, and no exponent."""
    size = math.floor(math.log10(abs(value))) if math.isfinite(value) and value else 0
    text = f"{value:z.{max(digits - 1 - size, 0)}f}"
    return (text.rstrip("0").rstrip(".") if "." in text else text).replace("-", "−")
