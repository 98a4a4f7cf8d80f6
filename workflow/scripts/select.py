import pandas as pd

from dentflow.cohort.feature_columns import radiomic_columns
from dentflow.common.files import write_json
from dentflow.jobs.fits import Select
from dentflow.jobs.job import Workspace
from dentflow.jobs.listings import read_cases
from dentflow.selection.nested import select_in_fold


def main(job: Select, workspace: Workspace) -> None:
    assert job.columns.features
    features, perturbed = radiomic_columns(pd.read_parquet(job.columns.features.path)), None
    if job.columns.perturbed:
        perturbed = pd.read_parquet(job.columns.perturbed.path).set_index("sample_id")
    selected = select_in_fold(
        features, read_cases(job.train), perturbed, job.selection, job.seed, workspace.threads
    )
    for table in ("selection", "selection_sets"):
        selected[table] = [
            {"protocol": job.protocol, "fold": job.fold} | row for row in selected[table]
        ]
    write_json(workspace.folder / "selection.json", selected)
