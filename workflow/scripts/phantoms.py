from pathlib import Path

from dentflow.phantoms.teeth import write_tooth_cohort
from dentflow.pipeline.job import run_job


def main(manifest: Path, patients: int, seed: int) -> None:
    write_tooth_cohort(manifest.parent, patients, seed)


run_job(main)
