from pathlib import Path

import pandas as pd

from dentflow.cohort.labels import labelled_samples
from dentflow.common.results import write_table
from dentflow.evaluation.predictions import join_labels, of_method
from dentflow.evaluation.probe import probe_table
from dentflow.pipeline.job import run_job
from dentflow.splits.protocols import PROBE


def main(
    predictions: Path,
    parts: list[Path],
    samples: Path,
    probe: Path,
    positive: str | None,
    lead: list[str],
    bootstraps: int,
    seed: int,
) -> None:
    table, target = labelled_samples(samples, positive)
    leaky = pd.concat(map(pd.read_parquet, parts), ignore_index=True)
    if "label" in leaky:  # a signature's rows, which bring their labels and are radiomics alone
        lead = [lead[0], "radiomics", lead[2]]
    else:
        leaky = join_labels(of_method(leaky, PROBE, lead), table)
    honest = of_method(pd.read_parquet(predictions), "internal", lead)
    write_table(probe_table(honest, leaky, target, bootstraps, seed), probe)


run_job(main)
