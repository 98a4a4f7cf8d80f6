"""How people and programs write that a value is not known."""

import re

import pandas as pd

from dentflow.cells.findings import in_rows
from dentflow.common.tables import plain

_SIGNS = r"[-–—?._/ ]*"
_PROGRAMS = r"na|nan|nat|null|undefined|\\n|#(n/a|nv|name\?|[a-z/0]+!)|#+|err:\d+"
_SHORT_FORMS = r"n[/.\\] ?[adk]\.?|k\. ?a\.?|unk|tb[acd]"
_WORDS = (
    r"unknown|unavailable|unspecified|unlabell?ed|unrecorded|pending|blank|empty|missing|todo"
    r"|missing[ _-](data|value|label)|no[ _-](data|value|label|info|information|record|answer)"
    r"|not[ _-]?(available|applicable|known|recorded|reported|given|stated|specified|provided"
    r"|assessed|measured|done|determined|documented|evaluated|labell?ed)"
)
# For lower-case text. `none` is not among them, since it often is a finding.
MISSING = rf"{_SIGNS}|[(<\[]?({_PROGRAMS}|{_SHORT_FORMS}|{_WORDS})[)>\].?]?"
# Numbers that stand for "not known" where they are far from a column's other values.
MISSING_CODES = (-9999, -999, -99, -9, -1, 9, 99, 999, 9999)


def is_missing(values: pd.Series) -> pd.Series:
    """Which cells of a column of categories or IDs are blank, or say so."""
    spellings = values.unique()
    missing = {value for value in spellings if re.fullmatch(MISSING, plain(value))}
    if any(re.fullmatch(r"\(?\++\)?", value) for value in spellings):
        missing -= {"-", "–", "--"}  # beside a plus, a minus is a finding
    return values.isin(missing)


def missing_problems(values: pd.Series, missing: pd.Series, column: str) -> list[str]:
    """A problem for each spelling of a missing value. Empty cells are named elsewhere."""
    return [
        f"{in_rows(values == spelling)}: {column} is {spelling!r}, which reads as a missing "
        "value; fill it in, or remove the row. If it is meant, give it a fuller name"
        for spelling in values[missing & (values != "")].unique()
    ]
