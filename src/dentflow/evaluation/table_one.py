"""Table 1: the classes side by side, by patient, with the test that suits each variable."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from scipy import stats

SEVERAL = "several"  # the column of patients whose cases have different classes
Sides = dict[str, pd.Series]
_NORMAL_P = 0.05
_LEAST_EXPECTED = 5
_FISHER_RESAMPLES = 9999


def table_one(
    values: pd.DataFrame, labels: pd.Series, classes: list[str], patients: pd.Series | None = None
) -> pd.DataFrame:
    """Describe the cases in `values`; `labels` and `patients` are joined on its index.

    Each patient counts once, by the mean or the commonest value of their cases. The summaries are
    in the columns that `patient_counts` names. Patients with several classes are described in
    their own, and left out of the tests, which need independent sides. So are those
    with a label that is none of the `classes`.
    """
    labels = labels.loc[values.index]
    patients = labels.index.to_series() if patients is None else patients.loc[values.index]
    places = _places(labels, classes, patients)
    columns = list(patient_counts(labels, classes, patients).index)
    rows: list[dict[str, Any]] = []
    for name, column in values.items():
        is_measure = is_numeric_dtype(column) and not is_bool_dtype(column)
        by_patient = column.groupby(patients).mean() if is_measure else _commonest(column, patients)
        known = by_patient.dropna()
        sides = {place: side for place, side in known.groupby(places) if len(side)}
        describe = _numeric if is_measure else _categorical
        about = {"variable": name, "missing": len(places) - len(known)} | dict.fromkeys(columns, "")
        with warnings.catch_warnings(action="ignore"):  # a constant column has no p
            rows += [about | row for row in describe(sides)] if sides else []
    return pd.DataFrame(rows, columns=["variable", "level", *columns, "missing", "test", "p"])


def patient_counts(labels: pd.Series, classes: list[str], patients: pd.Series) -> pd.Series:
    """The patients in each column: `first`, `second`, `class_3` and so on, and any in `several`."""
    counts = _places(labels, classes, patients.loc[labels.index]).value_counts()
    columns = _class_columns(classes)
    if SEVERAL in counts:
        columns.append(SEVERAL)
    return counts.reindex(columns, fill_value=0)


def _class_columns(classes: list[str]) -> list[str]:
    return ["first", "second", *(f"class_{number}" for number in range(3, len(classes) + 1))]


def _places(labels: pd.Series, classes: list[str], patients: pd.Series) -> pd.Series:
    columns = labels.map(dict(zip(classes, _class_columns(classes), strict=True))).groupby(patients)
    return columns.first().where(columns.nunique(dropna=False) == 1).fillna(SEVERAL)


def _commonest(column: pd.Series, patients: pd.Series) -> pd.Series:
    """A tie goes to the value that sorts first, so row order does not matter."""
    counts = column.groupby([patients.rename("patient"), column.rename("value")]).size()
    ranked = counts.sort_values(ascending=False, kind="stable").index.to_frame()
    return ranked.drop_duplicates("patient").set_index("patient")["value"]


def _numeric(sides: Sides) -> Iterator[dict[str, Any]]:
    tested = [side for place, side in sides.items() if place != SEVERAL]
    normal = all(
        len(side) >= 3 and side.std() > 0 and stats.shapiro(side).pvalue > _NORMAL_P
        for side in tested
    )
    if normal and len(tested) == 2:
        level, test = "mean ± SD", "Welch's t"
        p = stats.ttest_ind(*tested, equal_var=False).pvalue
        texts = {
            place: f"{side.mean():.4g} ± {side.std():.3g}".removesuffix(" ± nan")
            for place, side in sides.items()
        }
    else:
        level, (test, p) = "median (IQR)", _rank_test(tested)
        texts = {
            place: "{:.4g} ({:.4g} to {:.4g})".format(*side.quantile([0.5, 0.25, 0.75]))
            for place, side in sides.items()
        }
    yield {"level": level, **texts, "test": test, "p": p}


def _rank_test(sides: list[pd.Series]) -> tuple[str, float]:
    if len(sides) < 2 or pd.concat(sides).nunique() < 2:
        return "", np.nan
    if len(sides) == 2:
        return "Mann-Whitney", stats.mannwhitneyu(*sides).pvalue
    return "Kruskal-Wallis", stats.kruskal(*sides).pvalue


def _categorical(sides: Sides) -> Iterator[dict[str, Any]]:
    counts = pd.DataFrame({place: side.value_counts() for place, side in sides.items()})
    counts = counts.fillna(0).astype(int).sort_index()
    tested = counts.drop(columns=SEVERAL, errors="ignore")
    test, p = _count_test(tested[tested.any(axis=1)])
    for level, row in counts.iterrows():
        texts = {place: f"{n} ({n / len(sides[place]):.0%})" for place, n in row.items()}
        yield {"level": str(level), **texts, "test": test, "p": p}


def _count_test(counts: pd.DataFrame) -> tuple[str, float]:
    if min(counts.shape) < 2:
        return "", np.nan
    if stats.contingency.expected_freq(counts).min() >= _LEAST_EXPECTED:
        return "χ²", stats.chi2_contingency(counts, correction=False).pvalue
    sampled = stats.MonteCarloMethod(_FISHER_RESAMPLES, rng=np.random.default_rng(0))
    exact = stats.fisher_exact(counts, method=sampled if counts.size > 4 else None)
    # With more cells than patients, scipy wraps its p in an array.
    return "Fisher", np.asarray(exact.pvalue).item()
