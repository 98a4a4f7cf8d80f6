"""Table 1: the two classes side by side, with the test that suits each column."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy import stats

_NORMAL_P = 0.05
_LEAST_EXPECTED = 5
_FISHER_RESAMPLES = 9999


def table_one(values: pd.DataFrame, labels: pd.Series, classes: list[str]) -> pd.DataFrame:
    """Each row of `values` is a patient. The classes' summaries are in `first` and `second`."""
    rows: list[dict[str, Any]] = []
    for name, column in values.items():
        sides = [column[labels == label].dropna() for label in classes]
        describe = _numeric if is_numeric_dtype(column) else _categorical
        with warnings.catch_warnings(action="ignore"):  # a constant column has no p
            found = describe(*sides) if min(map(len, sides)) else ()
            rows += [{"variable": name, "missing": int(column.isna().sum())} | row for row in found]
    columns = ["variable", "level", "first", "second", "missing", "test", "p"]
    return pd.DataFrame(rows, columns=columns)


def _numeric(first: pd.Series, second: pd.Series) -> Iterator[dict[str, Any]]:
    if all(len(side) >= 3 and stats.shapiro(side).pvalue > _NORMAL_P for side in (first, second)):
        texts = [f"{side.mean():.4g} ± {side.std():.3g}" for side in (first, second)]
        level, test = "mean ± SD", "Welch's t"
        p = stats.ttest_ind(first, second, equal_var=False).pvalue
    else:
        texts = [
            "{:.4g} ({:.4g} to {:.4g})".format(*side.quantile([0.5, 0.25, 0.75]))
            for side in (first, second)
        ]
        level, test, p = "median (IQR)", "Mann-Whitney", stats.mannwhitneyu(first, second).pvalue
    yield {"level": level, "first": texts[0], "second": texts[1], "test": test, "p": p}


def _categorical(first: pd.Series, second: pd.Series) -> Iterator[dict[str, Any]]:
    counts = pd.concat([first.value_counts(), second.value_counts()], axis=1).fillna(0).astype(int)
    counts = counts.sort_index()
    if stats.contingency.expected_freq(counts).min() >= _LEAST_EXPECTED:
        test, p = "χ²", stats.chi2_contingency(counts, correction=False).pvalue
    else:
        sampled = stats.MonteCarloMethod(_FISHER_RESAMPLES, rng=np.random.default_rng(0))
        test = "Fisher"
        p = stats.fisher_exact(counts, method=sampled if len(counts) > 2 else None).pvalue
    for level, (one, other) in zip(counts.index, counts.to_numpy(), strict=True):
        texts = f"{one} ({one / len(first):.0%})", f"{other} ({other / len(second):.0%})"
        yield {"level": level, "first": texts[0], "second": texts[1], "test": test, "p": p}
