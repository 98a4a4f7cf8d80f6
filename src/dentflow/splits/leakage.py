"""The check that stands between the splits and all fitting."""

import pandas as pd

from dentflow.common.errors import quoted, refuse
from dentflow.splits.protocols import PROBE

_UNITS = {"patient_id": "patient", "group": "group", "key": "picture"}


def check_no_leakage(splits: pd.DataFrame, samples: pd.DataFrame) -> None:
    """Refuse splits with a patient, a group of patients or a picture on two sides."""
    units = [column for column in _UNITS if column in samples]
    splits = splits[splits["protocol"] != PROBE]
    rows = splits.merge(samples[["sample_id", *units]], on="sample_id", how="left")
    unknown = rows.loc[rows["patient_id"].isna(), "sample_id"].unique()
    problems = [f"sample {sample!r} is not in the cohort" for sample in unknown]
    for unit in units:
        problems = problems or _crossings(rows, unit)
    refuse("patient leakage", problems)


def _crossings(rows: pd.DataFrame, unit: str) -> list[str]:
    def repeated(part: pd.DataFrame, within: list[str], side: str) -> pd.Series:
        pairs = part.drop_duplicates([*within, unit, side])
        pairs = pairs[pairs.duplicated([*within, unit], keep=False)]
        return pairs.groupby([*within, unit])[side].agg(lambda sides: quoted(sorted(sides)))

    noun = _UNITS[unit]
    tests = rows[rows["role"] == "test"]
    held = tests.loc[tests["protocol"] == "holdout", unit]
    used = rows[(rows["protocol"] != "holdout") & rows[unit].isin(held)]
    return [
        *(
            f"{noun} {name!r} is in {roles} of {protocol} fold {fold!r}"
            for (protocol, fold, name), roles in repeated(
                rows, ["protocol", "fold"], "role"
            ).items()
        ),
        *(
            f"{noun} {name!r} is tested in the internal folds {folds}"
            for name, folds in repeated(tests[tests["protocol"] == "internal"], [], "fold").items()
        ),
        *(f"hold-out {noun} {name!r} is in another protocol" for name in used[unit].unique()),
    ]
