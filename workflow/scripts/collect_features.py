from pathlib import Path

import pandas as pd

from dentflow.common.results import stored_settings, write_table
from dentflow.pipeline.job import run_job
from dentflow.radiomics.outcomes import join_features


def main(parts: list[Path], features: Path) -> None:
    write_table(join_features(map(pd.read_parquet, parts)), features, stored_settings(parts[0]))


run_job(main)
