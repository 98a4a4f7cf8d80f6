from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.common.results import write_table
from dentflow.pipeline.job import run_job
from dentflow.studies.columns import radiomic_columns
from dentflow.studies.fold import Fold
from dentflow.studies.leaky import leaky_predictions
from dentflow.studies.signature import SignatureFitter


def main(
    features: list[Path],
    fit: Path,
    predictions: Path,
    selection: dict[str, Any],
    fitter: dict[str, Any],
    folds: int,
    threads: int,
) -> None:
    table, fold = radiomic_columns(pd.read_parquet(features[0])), Fold.load(fit)
    rows = leaky_predictions(
        table, fold.train, fold.classes, selection, SignatureFitter(**fitter), folds, threads
    )
    write_table(rows, predictions)


run_job(main)
