import pandas as pd

from dentflow.jobs.cohorts import CheckSplits
from dentflow.jobs.job import Workspace
from dentflow.splits.leakage import check_no_leakage


def main(job: CheckSplits, workspace: Workspace) -> None:
    roles = pd.concat((pd.read_parquet(file.path) for file in job.splits), ignore_index=True)
    check_no_leakage(roles, pd.read_parquet(job.samples.path))
