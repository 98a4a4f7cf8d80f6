from pathlib import Path

from dentflow.phantoms.cohorts import WRITERS
from dentflow.pipeline.job import run_job


def main(manifest: Path, kind: str, patients: int, seed: int) -> None:
    WRITERS[kind](manifest.parent, patients, seed)


run_job(main)
