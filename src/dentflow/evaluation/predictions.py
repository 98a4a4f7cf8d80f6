"""The predictions table: one row for each test sample of each fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from dentflow.targets.target import Target

METHOD = ["model", "arm", "variant"]
KEY = ["protocol", *METHOD, "fold", "seed", "sample_id"]


def prediction_rows(
    sample_ids: Sequence[str], logits: np.ndarray, calibration: Any, target: Target
) -> pd.DataFrame:
    """What a fit says about its test samples. Their labels are joined only later."""
    rows = target.predictions(logits, calibration)
    rows.insert(0, "sample_id", sample_ids)
    return rows


def of_method(predictions: pd.DataFrame, protocol: str, method: Sequence[str]) -> pd.DataFrame:
    return predictions[(predictions[["protocol", *METHOD]] == [protocol, *method]).all(axis=1)]


def join_labels(rows: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    """Join on the sample ID."""
    truth = samples[["sample_id", "patient_id", "group", "label"]]
    table = rows.merge(truth, how="left", validate="many_to_one")
    if table["label"].isna().any() or table.filter(KEY).duplicated().any():
        raise RuntimeError("the folds' predictions do not match the cohort")
    leading = [*KEY, "headline", "patient_id", "group", "label", "predicted"]
    return pd.concat([table.filter(leading), table.drop(columns=leading, errors="ignore")], axis=1)


def typed_table(records: Sequence[Any], names: list[str], numbers: list[str]) -> pd.DataFrame:
    """A result table whose columns have their types even when it has no rows."""
    table = pd.DataFrame(records, columns=names + numbers)
    return table.astype(dict.fromkeys(names, str) | dict.fromkeys(numbers, float))
