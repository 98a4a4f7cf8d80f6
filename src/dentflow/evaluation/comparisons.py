"""Paired comparisons. The patient bootstrap decides; the other tests only describe."""

import warnings
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy import stats

from dentflow.common.methods import Comparison, Method
from dentflow.evaluation.bootstrap import Scores
from dentflow.evaluation.intervals import INTERVAL, Score, holm
from dentflow.evaluation.predictions import METHOD, typed_table
from dentflow.evaluation.scorer import Scorer

OTHER_METHOD = [f"other_{part}" for part in METHOD]
_NAMES = ["protocol", "family", *METHOD, *OTHER_METHOD, "metric"]
_TESTS = ["p", "p_t", "p_wilcoxon", "p_mcnemar", "p_holm"]


def paired_differences(
    pairs: Iterable[Comparison], scores: Mapping[Method, Scores], key: tuple[str, str]
) -> list[tuple[Comparison, Score, float]]:
    """Each pair that was scored, its difference, and its p by Holm's correction in its family."""
    scored = [pair for pair in pairs if pair[1] in scores and pair[2] in scores]
    differences = [scores[first][key].minus(scores[second][key]) for _, first, second in scored]
    families = np.array([family for family, _, _ in scored])
    p_values = np.array([difference.p_value(0) for difference in differences])
    for family in set(families):
        p_values[families == family] = holm(p_values[families == family])
    return list(zip(scored, differences, p_values, strict=True))


def compare(
    scorer: Scorer,
    pairs: Iterable[Comparison],
    scores: Mapping[Method, Scores],
    by_fold: pd.Series,
    predictions: pd.DataFrame,
) -> pd.DataFrame:
    """One protocol's comparisons, with Holm's correction within each family."""
    seeds = predictions["seed"]
    first_seed = predictions[seeds == predictions.groupby(METHOD)["seed"].transform("first")]
    right = (
        (first_seed["label"] == first_seed["predicted"])
        .groupby([first_seed[c] for c in [*METHOD, "sample_id"]])
        .all()
    )
    protocol, records = predictions["protocol"].iloc[0], []
    for pair, difference, p_holm in paired_differences(pairs, scores, scorer.primary):
        family, first, second = pair
        names = protocol, family, *first, *second, scorer.target.primary_metric
        over_folds = _fold_tests((by_fold[first] - by_fold[second]).dropna().to_numpy())
        by_case = _mcnemar(right[first], right[second]) if scorer.target.has_calls else np.nan
        tests = difference.p_value(0), *over_folds, by_case, p_holm
        records.append((*names, *difference.interval(scorer.level).values(), *tests))
    table = typed_table(records, _NAMES, [*INTERVAL, *_TESTS])
    for test in ("p_t", "p_wilcoxon"):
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
