from dentflow.cohort.features import read_feature_table
from dentflow.common.results import write_table
from dentflow.jobs.cohorts import TableFeatures
from dentflow.jobs.job import Workspace


def main(job: TableFeatures, workspace: Workspace) -> None:
    listing, values = read_feature_table(job.source.path, job.cohort.layout)
    table = listing.rows[["sample_id"]].join(values).sort_values("sample_id")
    write_table(table, workspace.folder / "features.parquet")
