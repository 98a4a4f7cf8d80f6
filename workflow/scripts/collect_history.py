from pathlib import Path

import pandas as pd

from dentflow.files import read_json
from dentflow.pipeline.job import run_job
from dentflow.results import write_table


def main(parts: list[Path], history: Path) -> None:
    write_table(pd.DataFrame([epoch for part in parts for epoch in read_json(part)]), history)


run_job(main)
