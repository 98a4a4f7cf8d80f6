from pathlib import Path
from typing import Any

from dentflow.cohort.features import read_feature_table
from dentflow.common.results import write_table
from dentflow.config.cohorts import Cohort
from dentflow.pipeline.job import run_job


def main(source: Path, features: Path, cohort: dict[str, Any]) -> None:
    listing, values = read_feature_table(source, Cohort(**cohort).layout)
    write_table(listing.rows[["sample_id"]].join(values).sort_values("sample_id"), features)


run_job(main)
