"""Fitting a fold's arms, and the files that this leaves."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd

from dentflow.arms.arm import Arm
from dentflow.arms.features import Features
from dentflow.arms.saved import SavedModel
from dentflow.common.files import atomic, content_hash, write_json
from dentflow.common.methods import Run
from dentflow.common.results import write_table
from dentflow.splits.fold import Fold

COORDINATES_FILE = "coordinates.npy"


def fit_fold(
    arms: Sequence[Arm],
    features: Features,
    fold: Fold,
    run: Run,
    saved: SavedModel | None,
    weights: Mapping[str, Path],
    explain: bool,
    folder: Path,
) -> None:
    """The first arm is the one that is explained and, unless it is a baseline, saved."""
    fits, names, tested = [arm.fit(features, fold) for arm in arms], asdict(run), fold.test.index
    predictions = pd.concat(
        arm.predict(fit, features, tested).assign(arm=arm.name, variant=arm.variant)
        for arm, fit in zip(arms, fits, strict=True)
    )
    write_table(predictions.assign(**names), folder / "predictions.parquet")
    records = [names | row for arm, fit in zip(arms, fits, strict=True) for row in arm.tuning(fit)]
    write_json(folder / "tuning.json", records)

    lead, fit = arms[0], fits[0]
    if explain:
        write_table(lead.explain(fit, features, tested).assign(**names), folder / "shap.parquet")
    if saved is None:
        return
    checksums = {saved.networks[title]: content_hash(path) for title, path in weights.items()}
    lead.save(fit, folder / "model", replace(saved, seen=fold.seen, checksums=checksums))
    if tested.empty:  # the final fit, whose cases show what a usual one is like
        with atomic(folder / COORDINATES_FILE) as temporary:
            np.save(temporary, lead.coordinates(fit, features, fold.everyone.index))
