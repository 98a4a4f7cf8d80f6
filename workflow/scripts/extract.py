from pathlib import Path

from dentflow.errors import refuse
from dentflow.files import read_json
from dentflow.pipeline.job import run_job
from dentflow.radiomics.batch import extract_cases
from dentflow.radiomics.recipe import Recipe
from dentflow.results import write_table


def main(listing: Path, features: Path, perturbed: bool, threads: int) -> None:
    shard, cache = read_json(listing), features.parent / "cache"
    table, failed = extract_cases(
        shard["cases"], Recipe(**shard["recipe"]), cache, perturbed, threads
    )
    refuse("radiomics", [f"{sample}: {fault}" for sample, fault in failed.items()])
    write_table(table, features, shard["recipe"])


run_job(main)
