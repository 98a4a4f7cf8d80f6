from pathlib import Path

from dentflow.cohort.labels import labelled_samples
from dentflow.common.files import write_json
from dentflow.pipeline.job import run_job
from dentflow.studies.fold import Fold
from dentflow.studies.permutation import permutation_aucs
from dentflow.studies.vectors import fusion_table, load_members


def main(
    samples: Path,
    embedded: list[Path],
    masked: list[Path],
    fits: list[Path],
    tests: list[Path],
    permuted: Path,
    numbers: list[int],
    positive: str | None,
    zero_fill: bool,
    seed: int,
) -> None:
    table, target = labelled_samples(samples, positive)
    table = table.assign(label=table["label"].map(target.classes.index)).set_index("sample_id")
    folds = [
        (
            Fold.load(fit, test),
            fusion_table(load_members([""], [own], [radiomics]), False, zero_fill),
        )
        for fit, test, own, radiomics in zip(fits, tests, embedded, masked, strict=True)
    ]
    write_json(permuted, list(permutation_aucs(folds, table, numbers, seed)))


run_job(main)
