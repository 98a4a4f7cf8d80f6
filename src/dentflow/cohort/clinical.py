"""What a table says of its patients: measurements, perhaps with a unit, and categories."""

import re
from dataclasses import dataclass

import pandas as pd

from dentflow.cells.categories import as_known_levels, merged_categories, mixed_sex_codes
from dentflow.cells.findings import Findings, in_rows
from dentflow.cells.missing import MISSING_CODES, is_missing
from dentflow.cells.numbers import not_numbers, parse_numbers
from dentflow.common.errors import quoted
from dentflow.common.layout import Layout
from dentflow.common.tables import column_key, plain

_QUANTITY = r"^([+−-]?\d[\d.,]*) ?((?:[^\W\d]|[%°])\D*[23]?)$"
_SUBGRADE = r"\d[a-dA-D]"  # as BI-RADS 4a
_YEARS = r"y|yrs?|years?( old)?|y/?o|y\.o"
_OLDEST = 120
_MOST_BANDS = 11
_VALUES_OF_A_SCALE, _VALUES_OF_A_MEASUREMENT = 3, 8


@dataclass(frozen=True)
class _Column:
    """A column's cells, and what they are if taken for numbers."""

    cells: pd.Series
    values: pd.Series
    unread: pd.Series  # the cells that are neither a number nor blank
    units: pd.Series


def clinical_values(text: pd.DataFrame, layout: Layout, findings: Findings) -> pd.DataFrame:
    """Numbers, except where a column is text, is declared categorical, or holds just 0 and 1."""
    values = {}
    for name, column in _columns(text.astype(str)).items():
        if _is_numeric(name, column, layout):
            values[name] = _numbers(name, column, layout, findings)
        else:
            values[name] = _categories(name, column.cells, layout, findings)
    return pd.DataFrame(values, text.index, text.columns)


def ages_in_years(cells: pd.Series, findings: Findings) -> pd.Series:
    """Ages for the subgroups. No model depends on them, so an unclear one is only noted."""
    (ages,) = _columns(cells.to_frame()).values()
    unclear = ages.unread | ~ages.units.isin(["", "years"])
    if unclear.any():
        findings.notes.append(
            f"The age is no number of years in {in_rows(unclear)}; "
            "in the results by age it counts as unknown."
        )
    return _without_age_codes(ages.values.mask(unclear))


def _plays(column: str, role: str, layout: Layout) -> bool:
    words = {"sex": "sex|gender", "age": "age"}[role]
    key = column_key(column)
    is_mapped = key == column_key(layout.columns.get(role, role))
    return is_mapped or bool(re.fullmatch(rf"(patient_?)?({words})(_?\(.*\)|_years)?", key))


def _columns(text: pd.DataFrame) -> dict[str, _Column]:
    numbers, units = text.copy(), text.copy()
    for name, cells in text.items():
        parts = {cell: _number_and_unit(cell) for cell in cells.unique()}
        numbers[name] = cells.map({cell: number for cell, (number, _) in parts.items()})
        units[name] = cells.map({cell: unit for cell, (_, unit) in parts.items()})
    values, unread = parse_numbers(numbers)
    return {name: _Column(text[name], values[name], unread[name], units[name]) for name in text}


def _number_and_unit(cell: str) -> tuple[str, str]:
    match = re.fullmatch(_QUANTITY, plain(cell))
    if not match or re.fullmatch(r"e[+-]?\d", match[2]):
        return cell, ""
    unit = match[2].rstrip(".")
    return match[1], "years" if re.fullmatch(_YEARS, unit) else unit


def _is_numeric(name: str, column: _Column, layout: Layout) -> bool:
    """Whether a column is meant as numbers, however many of its cells fail to be one."""
    if name in layout.numeric or name in layout.categorical:
        return name in layout.numeric
    if _plays(name, "sex", layout) and column.unread.any():
        return False
    is_age, words = _plays(name, "age", layout), column.cells[column.unread]
    # As `45y 3m`, `~45` or `120/80`. Bands such as `40-59` are fewer.
    if words[words.str.match(r".*\d" if is_age else r"\W*\d")].nunique() > _MOST_BANDS:
        return True
    numbers, bare = column.values.dropna(), column.values[column.units == ""].dropna()
    if numbers.isin([0, 1]).all():
        return False
    is_worded = column.unread | (column.units != "")
    if is_age or len(bare) >= is_worded.sum():
        return True
    if column.cells[is_worded].str.fullmatch(_SUBGRADE).all():
        return False
    has_one_unit = words.empty and column.units[numbers.index].nunique() == 1
    return bool(
        bare.nunique() >= _VALUES_OF_A_SCALE
        or numbers.nunique() >= (_VALUES_OF_A_SCALE if has_one_unit else _VALUES_OF_A_MEASUREMENT)
    )


def _numbers(name: str, column: _Column, layout: Layout, findings: Findings) -> pd.Series:
    is_age = _plays(name, "age", layout)
    problems = not_numbers(column.cells, column.unread) + _unit_problems(column, is_age)
    if name not in layout.numeric:
        if not is_age and (is_none := column.cells.str.lower() == "none").any():
            problems.append(
                f"{in_rows(is_none)}: {name} is 'none', which may mean zero or unknown; "
                "write 0, or leave it blank"
            )
        if problems:
            problems[0] += f". If {name} holds codes, list it under `categorical`"
    findings.problems += problems
    values = _without_age_codes(column.values) if is_age else column.values
    findings.notes += _number_notes(column.cells, values, column.units)
    return values


def _categories(name: str, cells: pd.Series, layout: Layout, findings: Findings) -> pd.Series:
    is_sex = _plays(name, "sex", layout)
    if name in layout.levels:
        levels = as_known_levels(cells, layout.levels[name], is_sex)
    else:
        levels = merged_categories(cells.mask(is_missing(cells), ""), name, findings, is_sex)
        if is_sex:
            findings.problems += mixed_sex_codes(levels, name)
    return levels.mask(levels == "")


def _unit_problems(column: _Column, is_age: bool) -> list[str]:
    cells, units = column.cells, column.units[column.values.notna()]
    if is_age:
        units = units.replace("years", "")  # an age without a unit is in years
    if units.nunique() < 2:
        return []
    usual = units.mode().iloc[0]
    example = cells[units.index[units == usual][0]]
    return [
        f"{in_rows(units == unit)}: {cells.name} is written as "
        f"{cells[units.index[units == unit][0]]!r}, but elsewhere as {example!r}; "
        "write plain numbers in one unit"
        for unit in units[units != usual].unique()
    ]


def _without_age_codes(ages: pd.Series) -> pd.Series:
    """Among ages in years, 999 and -1 stand for unknown ones."""
    impossible = (ages < 0) | (ages > _OLDEST)
    return ages.mask(impossible) if ages[impossible].isin(MISSING_CODES).all() else ages


def _number_notes(cells: pd.Series, values: pd.Series, units: pd.Series) -> list[str]:
    notes = []
    if named := sorted(set(units) - {""}):
        notes.append(f"{cells.name} is read as numbers, in {quoted(named)}.")
    if unknown := int(values.isna().sum()):
        spellings = sorted(set(cells[values.isna()]) - {""})
        written = f" ({quoted(spellings)})" if spellings else ""
        notes.append(f"{cells.name} is unknown in {unknown} of {len(cells)} rows{written}.")
    return notes
