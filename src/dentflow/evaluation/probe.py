"""The leakage probe's table: an honest score, its leaky twin, and the inflation."""

import pandas as pd

from dentflow.evaluation.metrics import OVERALL
from dentflow.evaluation.scorer import Scorer
from dentflow.splits.protocols import PROBE
from dentflow.targets.target import Target


def probe_table(
    honest: pd.DataFrame,
    leaky: pd.DataFrame,
    target: Target,
    replicates: int,
    seed: int,
    level: float = 0.95,
) -> pd.DataFrame:
    """On the same patients the resamples are paired; otherwise they are independent."""
    paired = set(honest["group"]) == set(leaky["group"])
    first = Scorer(target, replicates, seed, level).pooled(honest)
    second = Scorer(target, replicates, seed + (not paired), level).pooled(
        leaky.assign(protocol=PROBE)
    )
    records = []
    metrics = dict.fromkeys([target.primary_metric, target.ranking_metric, "balanced_accuracy"])
    for metric in (name for name in metrics if (name, OVERALL) in first):
        scores = {"honest": first[metric, OVERALL], "leaky": second[metric, OVERALL]}
        scores["inflation"] = scores["leaky"].minus(scores["honest"])
        for result, score in scores.items():
            records.append({"metric": metric, "result": result} | score.interval(level))
    return pd.DataFrame(records)
