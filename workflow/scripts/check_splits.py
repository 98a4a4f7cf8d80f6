from pathlib import Path

import pandas as pd

from dentflow.cohort.labels import study_labels
from dentflow.files import write_json
from dentflow.pipeline.job import run_job
from dentflow.pipeline.plan import write_fold_files
from dentflow.splits.leakage import check_no_leakage


def main(samples: Path, splits: Path, final: Path, plan: Path, positive: str | None) -> None:
    table = pd.read_parquet(samples)
    roles = pd.concat(map(pd.read_parquet, (splits, final)), ignore_index=True)
    check_no_leakage(roles, table)
    table["label"], classes = study_labels(table["label"], positive)
    folds = write_fold_files(plan.parent, roles, table, classes)
    write_json(plan, {"classes": classes, "folds": folds})


run_job(main)
