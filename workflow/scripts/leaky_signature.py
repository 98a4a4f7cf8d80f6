import pandas as pd

from dentflow.arms.leaky import leaky_predictions
from dentflow.cohort.feature_columns import radiomic_columns
from dentflow.common.results import write_table
from dentflow.jobs.fits import LeakySignature
from dentflow.jobs.job import Workspace
from dentflow.jobs.listings import read_cases


def main(job: LeakySignature, workspace: Workspace) -> None:
    assert job.columns.features
    features, cases = (
        radiomic_columns(pd.read_parquet(job.columns.features.path)),
        read_cases(job.cases),
    )
    rows = leaky_predictions(
        features, cases, job.target.classes, job.selection, job.arm, job.folds, workspace.threads
    )
    write_table(rows, workspace.folder / "predictions.parquet")
