import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any

from dentflow.cohort.ingest import ingest_cohort
from dentflow.common.files import content_hash, write_json
from dentflow.common.results import write_table
from dentflow.config.cohorts import Cohort
from dentflow.pipeline.job import run_job
from dentflow.pipeline.shards import write_shards


def main(
    source: Path,
    ingested: Path,
    samples: Path,
    duplicates: Path,
    cohort: dict[str, Any],
    sizes: list[int | str],
    measured: bool,
    threads: int,
) -> None:
    folder = samples.parent
    found = ingest_cohort(Cohort(**cohort), source, folder, sizes, measured, threads)
    for note in found.notes:
        logging.warning(note)
    shards = {}
    if found.recipe:
        shards = write_shards(folder / "radiomics" / "shards", found.samples, asdict(found.recipe))
    write_table(found.samples, samples, {"source": source.name, "sha256": content_hash(source)})
    write_table(found.duplicates, duplicates)
    write_json(ingested, {"samples": len(found.samples), "notes": found.notes, "shards": shards})


run_job(main)
