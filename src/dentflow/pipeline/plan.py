"""The plan: for each fold, a file of exactly what its jobs may see.

A file is rewritten only when its content changes, so only invalidated folds run again.
"""

from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.common.files import update_json
from dentflow.common.paths import slug


def write_fold_files(
    folder: Path, splits: pd.DataFrame, samples: pd.DataFrame, classes: list[str]
) -> dict[str, list[str]]:
    """Return each protocol's folds. Test labels are in no file, so no fold's job can see them."""
    samples = samples.assign(label=samples["label"].map(classes.index))
    folds: dict[str, list[str]] = {}
    for (protocol, fold), rows in splits.merge(
        samples.drop(columns="fold"), on="sample_id"
    ).groupby(["protocol", "fold"], sort=False):
        folds.setdefault(protocol, []).append(fold)
        fit: dict[str, Any] = {"classes": classes}
        for role in ("train", "validation"):
            fit[role] = _listing(rows[rows["role"] == role], ["key", "label", "group"])
        update_json(folder / protocol / slug(fold) / "fit.json", fit)
        test = _listing(rows[rows["role"] == "test"], ["key"])
        update_json(folder / protocol / slug(fold) / "test.json", test)
    update_json(folder / "keys.json", sorted(set(samples["key"])))
    return folds


def _listing(rows: pd.DataFrame, columns: list[str]) -> dict[str, list[Any]]:
    """A signature study's rows also have `content`, which stands for their feature values."""
    return rows.sort_values("sample_id").filter(["sample_id", *columns, "content"]).to_dict("list")
