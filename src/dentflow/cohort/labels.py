"""A cohort's samples under a study's labels."""

from pathlib import Path

import pandas as pd

from dentflow.targets.kinds import read_target
from dentflow.targets.target import Target


def labelled_samples(samples: Path, positive: str | None) -> tuple[pd.DataFrame, Target]:
    table = pd.read_parquet(samples)
    target = read_target(table["label"], positive)
    return target.labelled(table), target
