from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.common.files import write_json
from dentflow.pipeline.job import run_job
from dentflow.studies.columns import radiomic_columns
from dentflow.studies.fold import Fold
from dentflow.studies.selection import select_in_fold


def main(
    features: list[Path],
    fit: Path,
    selected: Path,
    selection: dict[str, Any],
    run: dict[str, Any],
    seed: int,
    threads: int,
) -> None:
    table = radiomic_columns(pd.read_parquet(features[0]))
    perturbed = pd.read_parquet(features[1]).set_index("sample_id") if features[1:] else None
    found = select_in_fold(table, Fold.load(fit).train, perturbed, selection, seed, threads)
    for name in ("selection", "selection_sets"):
        found[name] = [run | row for row in found[name]]
    write_json(selected, found)


run_job(main)
