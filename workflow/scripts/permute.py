import pandas as pd

from dentflow.arms.features import Features, NetworkOutput
from dentflow.arms.permutation import permutation_aucs
from dentflow.common.files import write_json
from dentflow.jobs.fits import Permute
from dentflow.jobs.job import Workspace
from dentflow.splits.fold import Fold


def main(job: Permute, workspace: Workspace) -> None:
    samples = job.target.labelled(pd.read_parquet(job.samples.path)).set_index("sample_id")
    samples["label"] = job.target.encoded(samples["label"])
    folds = []
    for cases, files in zip(job.folds, job.networks, strict=True):
        features = Features(
            networks={"": NetworkOutput.load(files.embedded.path, files.radiomics.path)}
        )
        folds.append((Fold(job.target, *cases.read()), features.table(zero_fill=job.zero_fill)))
    aucs = list(permutation_aucs(folds, samples, job.numbers, job.seed))
    write_json(workspace.folder / "permutations.json", aucs)
