"""A study's `model/` folder: the final fit, complete in itself."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from dentflow.arms.fitting import COORDINATES_FILE
from dentflow.arms.saved import NOVELTY_FILE, SavedModel, weights_files
from dentflow.common.files import content_hash
from dentflow.common.published import files_in
from dentflow.evaluation.operating_point import OperatingPoint
from dentflow.evaluation.predictions import of_method
from dentflow.evaluation.scorer import Scorer
from dentflow.jobs.results import FinalModel
from dentflow.model.novelty import Novelty
from dentflow.model.threshold import final_operating_point


def write_final_model(
    model: FinalModel, folder: Path
) -> tuple[pd.DataFrame, OperatingPoint | None]:
    """Return the cases that it learned from, and its threshold if it has one."""
    train, validation, _ = model.cases.read()
    samples = model.target.labelled(pd.read_parquet(model.samples.path)).set_index("sample_id")
    cases = samples.loc[[*train.index, *validation.index]]
    point = final_operating_point(
        Scorer(model.target, model.bootstraps, model.seed, model.level),
        of_method(pd.read_parquet(model.predictions.path), model.protocol, model.lead),
        validation if len(validation) else train,
        model.target_sensitivity,
    )
    weights = {title: file.path for title, file in model.weights.items()}
    threshold = point.threshold if point else None
    package_model(model.fit.path.parent, weights, cases, len(train), threshold, folder)
    return cases.reset_index(names="sample_id"), point


def package_model(
    final: Path,
    weights: Mapping[str, Path],
    cases: pd.DataFrame,
    train_count: int,
    threshold: float | None,
    folder: Path,
) -> None:
    """`final` is the final fit's folder. Its `cases` are those for training, then validation."""
    saved = SavedModel.load(final / "model")
    shutil.copytree(final / "model", folder)
    networks = weights_files(weights)
    for title, path in weights.items():
        shutil.copyfile(path, folder / networks[title])
    coordinates = np.load(final / COORDINATES_FILE)
    if coordinates.shape[1]:
        train, unseen = np.split(coordinates, [train_count])
        trained, others = np.split(cases["group"].to_numpy(str), [train_count])
        novelty = Novelty.fit(train, patients=trained)
        if len(unseen):
            novelty = novelty.covering(unseen, patients=others)
        novelty.save(folder / NOVELTY_FILE)
    tensors = {name: path for name, path in files_in(folder).items() if name.endswith("tensors")}
    replace(
        saved,
        calibration=saved.calibration | ({} if threshold is None else {"threshold": threshold}),
        networks=networks,
        checksums={name: content_hash(path) for name, path in tensors.items()},
        seen=sorted({*saved.seen, *cases.get("radiograph_key", ())}),
        fingerprints=sorted(
            {*cases.get("fingerprint", ()), *cases.get("radiograph_fingerprint", ())}
        ),
        synthetic=bool(cases["synthetic"].any()),
    ).save(folder)
