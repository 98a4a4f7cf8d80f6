"""A binary model at a fixed specificity, and at another prevalence."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr, ndtri

from dentflow.evaluation.confusion import ratio
from dentflow.evaluation.flat_folds import level_flat_folds
from dentflow.evaluation.intervals import INTERVAL, Score
from dentflow.evaluation.metrics import OVERALL
from dentflow.evaluation.predictions import typed_table
from dentflow.evaluation.scorer import Scorer
from dentflow.targets.calibration import POSITIVE

_ROUNDING = 1e-9
_DIRECTIONS = np.linspace(0, np.pi / 2, 9)


def operating_points(
    scorer: Scorer, lead: pd.DataFrame, specificity: float, prevalence: float | None
) -> pd.DataFrame:
    """For each protocol. It is empty for a target without a threshold."""
    target, records = scorer.target, []

    def at_specificity(run: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
        risks = run[target.score_columns[POSITIVE]].to_numpy()
        return sensitivity_at(risks, target.encoded(run["label"]) == POSITIVE, weights, specificity)

    for protocol, rows in (
        lead.groupby("protocol", sort=False) if target.has_final_threshold else ()
    ):
        scores = scorer.pooled(rows)
        found, cleared = (scores[name, OVERALL] for name in ("sensitivity", "specificity"))
        values = scorer.bootstrap(rows).statistic(level_flat_folds(rows, target), at_specificity)
        read_off = replace(found, values=values, patients=min(found.patients, cleared.patients))
        interval = read_off.interval(scorer.level).values()
        records.append((protocol, "sensitivity_at_specificity", specificity, *interval))
        if prevalence:
            records += [
                (
                    protocol,
                    "ppv",
                    prevalence,
                    *_predictive(found, cleared, prevalence, scorer.level),
                ),
                (
                    protocol,
                    "npv",
                    prevalence,
                    *_predictive(cleared, found, 1 - prevalence, scorer.level),
                ),
            ]
    return typed_table(records, ["protocol", "metric"], ["at", *INTERVAL])


def sensitivity_at(
    risks: np.ndarray, is_positive: np.ndarray, weights: np.ndarray, specificity: float | np.ndarray
) -> np.ndarray:
    """The ROC curve's height, for each weighting. Tied cases lie on a straight line."""
    steps = np.unique(-risks, return_inverse=True)[1] + 1
    by_step = sparse.csr_array((np.ones(len(risks)), (steps, np.arange(len(risks)))))
    true, false = (
        (by_step @ (weights * side[:, None])).cumsum(axis=0) for side in (is_positive, ~is_positive)
    )
    allowed = (1 - specificity) * false[-1] + _ROUNDING
    reached = np.array(list(map(np.interp, allowed, false.T, true.T)))
    return np.where(false[-1] > 0, ratio(reached, true[-1]), np.nan)


def _predictive(hits: Score, rejections: Score, share: float, level: float) -> list[float]:
    """By Bayes' rule. Its limits are the extremes over the two rates' joint confidence region.

    A bootstrap would not do: without a false call in the sample, every replicate gives 100%.
    """

    def value(hit: np.ndarray, rejection: np.ndarray) -> np.ndarray:
        return ratio(hit * share, hit * share + (1 - rejection) * (1 - share))

    reach = ndtri((1 + level) / 2)
    of_hits, of_rejections = (
        pd.DataFrame(score.interval(2 * ndtr(reach * part) - 1) for part in parts)
        for score, parts in ((hits, np.cos(_DIRECTIONS)), (rejections, np.sin(_DIRECTIONS)))
    )
    estimate, low, high = (pd.Series(value(of_hits[k], of_rejections[k])) for k in INTERVAL)
    return [estimate[0], low.min(), high.max()]
