from pathlib import Path

from dentflow.cohort.measure import extract_cases
from dentflow.common.errors import refuse
from dentflow.common.files import read_json
from dentflow.common.results import write_table
from dentflow.pipeline.job import run_job
from dentflow.radiomics.recipe import Recipe


def main(listing: Path, features: Path, perturbed: bool, threads: int) -> None:
    shard, cache = read_json(listing), features.parent / "cache"
    table, failed = extract_cases(
        shard["cases"], Recipe(**shard["recipe"]), cache, perturbed, threads
    )
    refuse("radiomics", failed)
    write_table(table, features, shard["recipe"])


run_job(main)
