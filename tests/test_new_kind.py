import shutil

import pandas as pd
from project import Project
from sklearn.datasets import load_iris
from support import ROOT

import dentflow


def test_one_new_file_makes_a_kind_of_study_with_tables_a_report_and_a_model(tmp_path):
    iris = load_iris(as_frame=True)
    table = iris.data.assign(label=pd.Categorical.from_codes(iris.target, iris.target_names))
    study = {"kind": "toy", "cohort": "c", "strength": 3, "folds": 2, "bootstraps": 100}
    cohort = {"table": "t.csv", "each_row_is_a_patient": True}
    project = Project(tmp_path / "study", {"cohorts": {"c": cohort}, "studies": {"s": study}})
    project.write_config()
    table[1::2].to_csv(project.folder / "t.csv", index=False)
    table[::2].to_csv(project.folder / "new.csv", index=False)
    shutil.copy(
        ROOT / "tests" / "toy_study.py", project.use_copy_of_code(tmp_path / "code") / "studies"
    )

    assert project.run()["classify"] == 3 + 2  # and the baseline's
    results = dentflow.load_results(project.output / "s")
    assert results.comparisons[["arm", "other_arm"]].to_numpy().tolist() == [
        ["none", "pca"],
        ["none", "plain"],
    ]
    assert "A toy study" in (project.output / "s" / "report.html").read_text()
    predicted = dentflow.load_model(project.output / "s" / "model").predict(
        project.folder / "new.csv"
    )
    assert (predicted["predicted"] == predicted["label"]).mean() > 0.85
