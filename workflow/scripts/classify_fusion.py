import os
from pathlib import Path
from typing import Any

from dentflow.common.results import stored_settings
from dentflow.model.saved import SavedModel
from dentflow.pipeline.job import run_job
from dentflow.pipeline.outputs import write_fold
from dentflow.studies.fold import Fold
from dentflow.studies.fusion import FusionFitter
from dentflow.studies.vectors import load_members


def main(
    embedded: list[Path],
    masked: list[Path],
    weights: list[Path],
    fit: Path,
    test: Path,
    saved: Path,
    fitter: dict[str, Any],
    members: list[str],
    masks: dict[str, Any],
    run: dict[str, Any],
    looks: str,
    explain: bool,
) -> None:
    fold, vectors = Fold.load(fit, test), load_members(members, embedded, masked)
    fusion = FusionFitter(**fitter)
    fits = fusion.fit_arms(vectors, fold)
    alone = list(fusion.cnn_predictions(vectors, fold)) if len(fusion.arms) > 1 else []
    networks = {
        title: os.path.relpath(path, saved.parent)
        for title, path in zip(members, weights, strict=True)
    }
    model = SavedModel(
        "fusion", fold.classes, {}, networks, fusion.tta, masks, stored_settings(masked[0])
    )
    write_fold(saved.parent, fold, fits, model, run, Path(looks), explain, alone)


run_job(main)
