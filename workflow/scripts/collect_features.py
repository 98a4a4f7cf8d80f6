import pandas as pd

from dentflow.common.results import stored_settings, write_table
from dentflow.jobs.cohorts import CollectFeatures
from dentflow.jobs.job import Workspace
from dentflow.radiomics.outcomes import join_features


def main(job: CollectFeatures, workspace: Workspace) -> None:
    table = join_features(pd.read_parquet(part.path) for part in job.parts)
    write_table(table, workspace.folder / "features.parquet", stored_settings(job.parts[0].path))
