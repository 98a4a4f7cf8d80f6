"""A saved model on a cohort that has been read."""

import pandas as pd

from dentflow.cells.findings import Findings
from dentflow.cohort.features import read_feature_table
from dentflow.cohort.manifest import mask_columns
from dentflow.common.errors import InputError
from dentflow.common.layout import CLINICAL_PREFIX
from dentflow.common.methods import EXTERNAL
from dentflow.evaluation.external import COPY, NO_VALUES
from dentflow.evaluation.predictions import METHOD, join_labels
from dentflow.evaluation.readings import readings, with_readings
from dentflow.jobs.external import ScoreExternal
from dentflow.model.model import Model


def score_external(
    job: ScoreExternal, model: Model, threads: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cohort's rows of the `predictions` table, and of `external_cases`."""
    target, classes = model.fit.target, model.saved.cohort_classes
    samples = pd.read_parquet(job.external.samples.path)
    scored = model.predict(_inputs(job, samples), threads=threads, labels=False)
    scored = scored.set_index("sample_id").loc[samples["sample_id"]].reset_index()

    cases = pd.read_parquet(job.audit.path).assign(unlike_training=scored["unlike_training"])
    reasons = {NO_VALUES: ~target.has_prediction(scored), COPY: scored["seen_in_training"]}
    for reason, applies in reasons.items():
        cases.loc[applies & (cases["left_out"] == ""), "left_out"] = reason
    if not (kept := cases["left_out"] == "").any():
        raise InputError(
            f"the external cohort {job.name!r} has no patient to test on: each has a copy in the "
            "study's own cohort, or none of the values that the model uses"
        )

    rows = scored.loc[kept, list(dict.fromkeys(["sample_id", "predicted", *target.score_columns]))]
    method = dict(zip(METHOD, job.model.lead, strict=True))
    rows = rows.assign(
        protocol=EXTERNAL, **method, fold=job.name, seed=job.model.seed, headline=True
    )
    rows = with_readings(rows, readings(samples, target, classes))
    truth = samples.assign(
        label=target.labels(target.recognised(samples["label"], classes, Findings())),
        group=f"{job.name}/" + samples["group"],  # or it could be taken for one of another cohort
    )
    cases.insert(0, "cohort", job.name)
    return join_labels(rows, truth), cases


def _inputs(job: ScoreExternal, samples: pd.DataFrame) -> pd.DataFrame:
    """A table in dentflow's own column names, with any boxes already cut out."""
    clinical = samples.filter(regex=f"^{CLINICAL_PREFIX}")
    clinical = clinical.rename(columns=lambda name: name.removeprefix(CLINICAL_PREFIX))
    if not job.external.table:
        return samples[["sample_id", "image", *mask_columns(samples).values()]].join(clinical)
    listing, _ = read_feature_table(job.external.table.path, job.external.settings.layout)
    features = listing.others.loc[:, listing.others.columns != ""].set_axis(
        listing.rows["sample_id"]
    )
    return samples[["sample_id"]].join(clinical).join(features, on="sample_id")
