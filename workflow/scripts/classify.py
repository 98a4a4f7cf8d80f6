import pandas as pd

from dentflow.arms.features import Features, NetworkOutput
from dentflow.arms.fitting import fit_fold
from dentflow.cnn.vectors import join_by_name, load_vectors
from dentflow.cohort.feature_columns import clinical_columns, radiomic_columns
from dentflow.common.files import read_json
from dentflow.jobs.fits import Classify
from dentflow.jobs.job import Workspace
from dentflow.splits.fold import Fold


def main(job: Classify, workspace: Workspace) -> None:
    columns = pd.DataFrame()
    if job.columns:
        columns = clinical_columns(pd.read_parquet(job.columns.samples.path))
        if job.columns.features:
            columns = radiomic_columns(pd.read_parquet(job.columns.features.path)).join(columns)
    networks = {
        title: NetworkOutput.load(files.embedded.path, files.radiomics.path)
        for title, files in job.networks.items()
    }
    features = Features(
        columns,
        networks,
        read_json(job.selection.path) if job.selection else {},
        join_by_name(
            [load_vectors(file.path) for file in job.vectors.files] if job.vectors else []
        ),
    )
    fold = Fold(job.target, *job.cases.read())
    weights = {title: file.path for title, file in job.weights.items()}
    fit_fold(job.arms, features, fold, job.run, job.saved, weights, job.explain, workspace.folder)
