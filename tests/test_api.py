import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from project import SMALL_SIGNATURE, Project
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

import dentflow


def teeth_of_patients(patients=60, signal=0.0):
    """Three rows a patient, which look alike and share a label."""
    random = np.random.default_rng(0)
    labels = np.arange(patients) % 2
    values = (random.normal(size=(patients, 6)) + signal * labels[:, None]).repeat(3, axis=0)
    names = [f"p{number}" for number in np.arange(patients).repeat(3)]
    return values + 0.01 * random.normal(size=values.shape), labels.repeat(3), names


def auc_of(results, model):
    rows = results.metrics.query("metric == 'auc' and scope == 'pooled' and `class` == ''")
    return rows.loc[rows["model"] == model, "estimate"].item()


def test_importing_dentflow_loads_no_library():
    program = "import sys, dentflow; assert not {'numpy', 'pandas', 'typer'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_naming_the_patients_removes_a_leak():
    X, y, patients = teeth_of_patients(120)
    leaky, honest = (
        auc_of(
            dentflow.cross_validate(
                {"m": KNeighborsClassifier(1)}, X, y, patients=each, positive=1
            ),
            "m",
        )
        for each in (None, patients)
    )
    assert leaky > 0.9 and honest < 0.62


def test_several_estimators_are_compared_on_the_workflows_own_folds(tmp_path):
    X, y, patients = teeth_of_patients(signal=1)
    table = pd.DataFrame(X, index=np.arange(len(X))[::-1]).add_prefix("f")
    estimators = {"linear": LogisticRegression(), "svm": LinearSVC(), "dummy": DummyClassifier()}
    results = dentflow.cross_validate(estimators, table, y, patients=patients, positive=1, folds=2)
    rows = results.predictions.query("model == 'linear'")
    assert auc_of(results, "linear") == pytest.approx(roc_auc_score(rows["label"], rows["p_1"]))
    assert rows["label"].tolist() == [str(y[int(row)]) for row in rows["sample_id"]]
    compared = results.comparisons.query("model == 'linear'").set_index("other_model")["p_holm"]
    assert results.verdicts.query("question == 'beats_chance'")["answer"].item() == "yes"
    assert compared["dummy"] < 0.05 < compared["svm"]

    table.assign(patient_id=patients, label=y).to_csv(tmp_path / "t.csv", index=False)
    studies = {"s": SMALL_SIGNATURE | {"cohort": "c", "positive": "1"}}
    planned = Project(
        tmp_path, {"cohorts": {"c": {"table": "t.csv"}}, "studies": studies}
    ).planned()
    theirs = planned.studies["s"].splits.query("role == 'test'")
    theirs = theirs.merge(planned.cohorts["c"].samples[["sample_id", "patient_id"]])
    assert dict(zip(theirs["patient_id"], theirs["fold"], strict=True)) == dict(
        zip(rows["patient_id"], rows["fold"], strict=True)
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"y": [0, 1]}, "180 rows"),
        ({"patients": [None] * 180}, "`patients` is missing"),
        ({"positive": 7}, "none of the classes"),
        ({"folds": 40}, "too few patients"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, cause):
    arguments = dict(zip(("X", "y", "patients"), teeth_of_patients(), strict=True)) | change
    with pytest.raises(dentflow.InputError, match=cause):
        dentflow.cross_validate(LogisticRegression(), **arguments)
