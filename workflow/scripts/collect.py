from pathlib import Path

import pandas as pd

from dentflow.common.files import read_json
from dentflow.common.results import write_table
from dentflow.pipeline.job import run_job


def read_part(path: Path, name: str) -> pd.DataFrame:
    if path.suffix == ".parquet":
        return pd.read_parquet(path)
    records = read_json(path)
    return pd.DataFrame(records[name] if isinstance(records, dict) else records)


def main(parts: list[Path], table: Path) -> None:
    found = [read_part(path, table.stem) for path in parts]
    filled = [part for part in found if len(part)] or found
    write_table(pd.concat(filled, ignore_index=True), table)


run_job(main)
