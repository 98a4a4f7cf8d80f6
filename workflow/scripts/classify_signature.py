from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.common.files import read_json
from dentflow.common.results import stored_settings
from dentflow.model.saved import SavedModel
from dentflow.pipeline.job import run_job
from dentflow.pipeline.outputs import write_fold
from dentflow.studies.columns import clinical_columns, radiomic_columns
from dentflow.studies.fold import Fold
from dentflow.studies.signature import SignatureFitter


def main(
    features: list[Path],
    samples: Path,
    selected: Path,
    fit: Path,
    test: Path,
    saved: Path,
    fitter: dict[str, Any],
    lead_arm: str,
    run: dict[str, Any],
    looks: str,
    explain: bool,
) -> None:
    fold, recipe = Fold.load(fit, test), stored_settings(features[0])
    radiomic = radiomic_columns(pd.read_parquet(features[0]))
    clinical = clinical_columns(pd.read_parquet(samples))
    fits = SignatureFitter(**fitter).fit_arms(radiomic, clinical, fold, read_json(selected))
    fits.sort(key=lambda own: own.arm != lead_arm)
    columns = [] if recipe else list(radiomic.columns)
    model = SavedModel("signature", fold.classes, recipe=recipe, table_columns=columns)
    write_fold(saved.parent, fold, fits, model, run, Path(looks), explain)


run_job(main)
