"""External validation: a study's own metrics, on labelled cases that a saved model has not seen."""

from pathlib import Path

import pandas as pd

from dentflow.cohort.groups import join_patients
from dentflow.common.methods import EXTERNAL
from dentflow.common.results import write_csv, write_table
from dentflow.evaluation.predictions import join_labels
from dentflow.evaluation.subgroups import subgroup_metrics
from dentflow.evaluation.summary import Evaluation
from dentflow.report.checks import subgroups_section
from dentflow.report.findings import plain_result
from dentflow.report.page import Page
from dentflow.report.performance import scores_section
from dentflow.report.results import Results
from dentflow.report.views.kinds import view_of
from dentflow.targets.target import Target

_METHOD = {"model": "the model", "arm": "saved", "variant": "saved"}


def validate(
    page: Page, predictions: pd.DataFrame, cases: pd.DataFrame, target: Target, output: Path
) -> None:
    patients = cases["patient_id"]
    same_picture = zip(patients, patients.groupby(cases["key"]).transform("first"), strict=True)
    cases = target.labelled(cases).assign(group=join_patients(patients, same_picture))
    rows = predictions[list(dict.fromkeys(["sample_id", "predicted", *target.score_columns]))]
    rows = join_labels(
        rows.assign(protocol=EXTERNAL, **_METHOD, fold="0", seed=0, headline=True), cases
    )
    evaluation = Evaluation(target)
    tables = evaluation.tables(rows) | {"predictions": rows}
    tables["subgroups"] = subgroup_metrics(
        rows, cases, target, evaluation.replicates, evaluation.seed
    )
    paths = {name: output / "validation" / f"{name}.parquet" for name in tables}
    for name, table in tables.items():
        write_table(table, paths[name])
    pooled = tables["metrics"][tables["metrics"]["scope"] == "pooled"]
    write_csv(pooled[["metric", "class", "estimate", "low", "high"]], output / "metrics.csv")

    results = Results(paths, target, EXTERNAL, _METHOD, evaluation.level)
    view = view_of(results)
    page.terms += view.terms
    page.section("External validation")
    page.text(plain_result(results), "lead")
    for alarm in results.said("below_chance", answer="yes"):
        page.text(alarm, "alarm")
    if (patients == cases["sample_id"]).all():
        page.text(
            "Each case counts as its own patient. If some share one, the intervals are too narrow."
        )
    page.link("All scores, as metrics.csv", "metrics.csv")
    scores_section(page, results)
    view.sections(page)
    subgroups_section(page, results)
