"""The leakage probe's table: an honest score, its leaky twin, and the inflation."""

import pandas as pd

from dentflow.evaluation.bootstrap import PatientBootstrap, percentile_interval
from dentflow.evaluation.metrics import OVERALL
from dentflow.targets.target import Target


def probe_table(
    honest: pd.DataFrame, leaky: pd.DataFrame, target: Target, replicates: int, seed: int
) -> pd.DataFrame:
    """On the same patients the resamples are paired; otherwise they are independent."""
    paired = set(honest["group"]) == set(leaky["group"])
    first = PatientBootstrap(honest["group"], replicates, seed).metrics(honest, target)
    second = PatientBootstrap(leaky["group"], replicates, seed + (not paired)).metrics(
        leaky, target
    )
    records = []
    for metric in dict.fromkeys([target.primary_metric, "auc", "balanced_accuracy"]):
        own, other = first[metric, OVERALL], second[metric, OVERALL]
        for result, values in {"honest": own, "leaky": other, "inflation": other - own}.items():
            records.append({"metric": metric, "result": result} | percentile_interval(values))
    return pd.DataFrame(records)
