from pathlib import Path

import pandas as pd

from dentflow.common.files import read_json
from dentflow.common.results import write_table
from dentflow.jobs.job import Workspace
from dentflow.jobs.results import Collect


def read_part(path: Path, table: str) -> pd.DataFrame:
    if path.suffix == ".parquet":
        return pd.read_parquet(path)
    records = read_json(path)
    return pd.DataFrame(records[table] if isinstance(records, dict) else records)


def main(job: Collect, workspace: Workspace) -> None:
    parts = [read_part(part.path, job.table) for part in job.parts]
    filled = [part for part in parts if len(part)] or parts
    write_table(pd.concat(filled, ignore_index=True), workspace.folder / f"{job.table}.parquet")
