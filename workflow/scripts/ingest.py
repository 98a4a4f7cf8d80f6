from dataclasses import asdict

from dentflow.cohort.case_numbers import case_numbers
from dentflow.cohort.images import source_hash
from dentflow.cohort.ingest import ingest_cohort
from dentflow.common.files import write_json
from dentflow.common.results import write_csv, write_table
from dentflow.jobs.cohorts import Ingest
from dentflow.jobs.job import Workspace


def main(job: Ingest, workspace: Workspace) -> None:
    source, folder = job.source.path, workspace.folder
    cohort = ingest_cohort(
        job.cohort, source, job.caches, job.uses, workspace.threads, job.labellings
    )
    samples = cohort.samples.assign(case_number=case_numbers)
    about = {"source": source.name, "sha256": source_hash(job.cohort, source)}
    write_table(samples, folder / "samples.parquet", about | {"left_out": cohort.left_out})
    write_table(cohort.duplicates, folder / "duplicates.parquet")
    key = samples[["case_number", "sample_id", "patient_id"]].sort_values("case_number")
    write_csv(key, folder / "case-numbers.csv")
    recipe = asdict(cohort.recipe) if cohort.recipe else None
    write_json(
        folder / "ingested.json",
        {"notes": cohort.notes, "recipe": recipe, "columns": cohort.columns},
    )
    workspace.watched += cohort.cached_files(job.caches, job.uses.pixel_sizes)
