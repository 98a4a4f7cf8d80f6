from pathlib import Path

import pandas as pd

from dentflow.cohort.labels import labelled_samples
from dentflow.common.files import write_json
from dentflow.pipeline.job import run_job
from dentflow.pipeline.plan import write_fold_files
from dentflow.splits.leakage import check_no_leakage
from dentflow.studies.columns import content_of


def main(
    samples: Path,
    features: list[Path],
    splits: Path,
    others: Path,
    plan: Path,
    positive: str | None,
) -> None:
    table, target = labelled_samples(samples, positive)
    roles = pd.concat(map(pd.read_parquet, (splits, others)), ignore_index=True)
    check_no_leakage(roles, table)
    if features:
        table["content"] = content_of(table, list(map(pd.read_parquet, features)))
    folds = write_fold_files(plan.parent, roles, table, target.classes)
    write_json(plan, {"classes": target.classes, "folds": folds})


run_job(main)
