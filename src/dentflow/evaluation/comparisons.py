"""Paired comparisons. The patient bootstrap decides; the other tests only describe."""

import warnings
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy import stats

from dentflow.common.methods import Comparison, Method
from dentflow.evaluation.bootstrap import holm, percentile_interval, two_sided_p
from dentflow.evaluation.predictions import METHOD

_NAMES = ["protocol", "family", *METHOD, *(f"other_{part}" for part in METHOD), "metric"]
_TESTS = ["p", "p_t", "p_wilcoxon", "p_mcnemar"]


def compare(
    pairs: Iterable[Comparison],
    replicates: Mapping[Method, np.ndarray],
    by_fold: pd.Series,
    predictions: pd.DataFrame,
    metric: str,
) -> pd.DataFrame:
    """One protocol's comparisons, with Holm's correction within each family."""
    first_seed = predictions[predictions["seed"] == predictions["seed"].iloc[0]]
    right = (
        (first_seed["label"] == first_seed["predicted"])
        .groupby([first_seed[c] for c in [*METHOD, "sample_id"]])
        .all()
    )
    protocol, records = predictions["protocol"].iloc[0], []
    for family, first, second in pairs:
        if first in replicates and second in replicates:
            difference = replicates[first] - replicates[second]
            interval = percentile_interval(difference).values()
            over_folds = _fold_tests((by_fold[first] - by_fold[second]).dropna().to_numpy())
            tests = two_sided_p(difference), *over_folds, _mcnemar(right[first], right[second])
            records.append((protocol, family, *first, *second, metric, *interval, *tests))
    numbers = ["estimate", "low", "high", *_TESTS]
    table = pd.DataFrame(records, columns=_NAMES + numbers)
    table = table.astype(dict.fromkeys(_NAMES, str) | dict.fromkeys(numbers, float))
    for test in _TESTS[:3]:
        table[f"{test}_holm"] = table.groupby("family")[test].transform(
            lambda p: holm(p.to_numpy())
        )
    return table


def _fold_tests(differences: np.ndarray) -> tuple[float, float]:
    if len(differences) < 2:
        return np.nan, np.nan
    if not differences.any():
        return 1.0, 1.0
    with warnings.catch_warnings(action="ignore"):  # about the few folds
        return stats.ttest_1samp(differences, 0).pvalue, stats.wilcoxon(differences).pvalue


def _mcnemar(first: pd.Series, second: pd.Series) -> float:
    """The exact test, on the cases that only one of the two got right."""
    wins, losses = int((first & ~second).sum()), int((second & ~first).sum())
    return stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1.0
