import pandas as pd

from dentflow.common.results import write_table
from dentflow.evaluation.headline import mark_headline
from dentflow.evaluation.predictions import join_labels
from dentflow.evaluation.readings import readings, with_readings
from dentflow.jobs.job import Workspace
from dentflow.jobs.results import CollectPredictions


def main(job: CollectPredictions, workspace: Workspace) -> None:
    rows = pd.concat((pd.read_parquet(part.path) for part in job.parts), ignore_index=True)
    history = pd.read_parquet(job.history.path) if job.history else None
    rows["headline"] = mark_headline(rows, job.headlines, history)
    samples, target = pd.read_parquet(job.samples.path), job.target
    if job.has_readers:
        rows = with_readings(
            rows, readings(samples, target, target.cohort_classes(samples["label"]))
        )
    rows = join_labels(rows, target.labelled(samples))
    write_table(rows, workspace.folder / "predictions.parquet")
