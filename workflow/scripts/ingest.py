import logging
from pathlib import Path

from dentflow.cohort.ingest import ingest_radiographs
from dentflow.cohort.manifest import read_manifest
from dentflow.files import write_json
from dentflow.pipeline.job import run_job
from dentflow.results import write_table


def main(
    manifest: Path,
    samples: Path,
    notes: Path,
    pixels: str,
    columns: dict[str, str],
    each_row_is_a_patient: bool,
    sizes: list[int],
    code: str,
    threads: int,
) -> None:
    rows = read_manifest(manifest, columns, each_row_is_a_patient)
    table, found = ingest_radiographs(rows, str(manifest), Path(pixels), sizes, code, threads)
    for note in found:
        logging.warning(note)
    write_json(notes, found)
    write_table(table, samples)


run_job(main)
