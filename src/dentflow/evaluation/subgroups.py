"""Results by centre, sex and age band."""

import numpy as np
import pandas as pd

from dentflow.evaluation.metrics import OVERALL
from dentflow.evaluation.scorer import Scorer
from dentflow.targets.target import Target

_AGE_BANDS = {"under 18": 0, "18 to 39": 18, "40 to 59": 40, "60 and over": 60}
_COLUMNS = ["by", "subgroup", "cases", "patients", "metric", "estimate", "low", "high"]


def subgroup_metrics(
    predictions: pd.DataFrame,
    samples: pd.DataFrame,
    target: Target,
    replicates: int,
    seed: int,
    level: float = 0.95,
) -> pd.DataFrame:
    """One method's metrics in each subgroup, for each column that tells its cases apart."""
    about = samples.set_index("sample_id")
    bands = pd.cut(
        about["age"], [*_AGE_BANDS.values(), np.inf], right=False, labels=list(_AGE_BANDS)
    )
    records = []
    for by, values in {"center": about["center"], "sex": about["sex"], "age": bands}.items():
        subgroup = predictions["sample_id"].map(values.mask(values == ""))
        for name, rows in (
            predictions.groupby(subgroup, observed=True) if subgroup.nunique() > 1 else ()
        ):
            scores = Scorer(target, replicates, seed, level).pooled(rows)
            sizes = rows["sample_id"].nunique(), rows["patient_id"].nunique()
            records += [
                (by, name, *sizes, metric, *score.interval(level).values())
                for (metric, label), score in scores.items()
                if label == OVERALL
            ]
    return pd.DataFrame(records, columns=_COLUMNS)
