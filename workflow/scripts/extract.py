import pandas as pd

from dentflow.cohort.cases import case_files
from dentflow.cohort.measure import extract_cases
from dentflow.common.errors import refuse
from dentflow.common.results import write_table
from dentflow.jobs.cohorts import Extract
from dentflow.jobs.job import Workspace
from dentflow.jobs.listings import read_cases
from dentflow.radiomics.recipe import Recipe


def main(job: Extract, workspace: Workspace) -> None:
    samples = pd.read_parquet(job.samples.path)
    rows = samples[samples["sample_id"].isin(read_cases(job.cases).index)]
    cases = rows.assign(files=case_files(rows)).to_dict("records")
    table, failed = extract_cases(
        cases, Recipe(**job.recipe), job.cache, job.perturbed, workspace.threads
    )
    refuse("radiomics", failed)
    write_table(table, workspace.folder / "features.parquet", job.recipe)
