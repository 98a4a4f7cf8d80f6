import pandas as pd

from dentflow.common.files import read_json
from dentflow.common.results import write_table
from dentflow.jobs.cohorts import Split
from dentflow.jobs.job import Workspace


def main(job: Split, workspace: Workspace) -> None:
    roles = pd.DataFrame(read_json(job.roles.path))
    is_reported = roles["protocol"].isin(job.settings.protocols)
    write_table(roles[is_reported], workspace.folder / "splits.parquet")
    write_table(roles[~is_reported], workspace.folder / "other-splits.parquet")
