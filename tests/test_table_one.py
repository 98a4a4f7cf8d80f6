import numpy as np
import pandas as pd
import pytest
from scipy import stats

from dentflow.evaluation.table_one import patient_counts, table_one


def cohort(classes):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"patient": np.arange(90), "label": np.resize(list(classes), 90)})
    table = table.assign(age=random.normal(50, 10, 90), sex=random.choice(["f", "m"], 90))
    return table.assign(smoker=random.random(90) < 0.4)


def described(table, classes="ab", rows=slice(None)):
    values = table.loc[rows, ["age", "sex", "smoker"]]
    return table_one(values, table["label"], list(classes), table["patient"])


def test_more_teeth_of_the_same_patients_change_nothing():
    table = cohort("ab")
    teeth = table.loc[table.index.repeat(1 + table.index % 4)].sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(described(teeth.reset_index()), described(table))


def test_a_patient_with_several_classes_is_described_apart_and_not_tested():
    table = cohort("ab")
    teeth = pd.concat([table, table[:10].assign(label="b")], ignore_index=True)
    counts = patient_counts(teeth["label"], ["a", "b"], teeth["patient"])
    assert counts.to_dict() == {"first": 40, "second": 45, "several": 5}
    ours, mixed = described(teeth), table[:10:2]
    pd.testing.assert_frame_equal(ours.drop(columns="several"), described(table.drop(mixed.index)))
    assert ours["several"][0].startswith(f"{mixed['age'].mean():.4g}")


def test_only_the_given_rows_are_described():
    table = cohort("ab")
    pd.testing.assert_frame_equal(described(table, rows=slice(59)), described(table[:60]))


def test_three_classes_are_tested_together():
    table = cohort("abc")
    table.loc[:3, "age"] = np.nan
    ours = described(table, "abc").drop_duplicates("variable")
    ages = [ages.dropna() for _, ages in table.groupby("label")["age"]]
    counts = [pd.crosstab(table[name], table["label"]) for name in ("sex", "smoker")]
    theirs = [stats.kruskal(*ages), *map(stats.chi2_contingency, counts)]
    assert ours["p"].tolist() == pytest.approx([test.pvalue for test in theirs])
    assert ours["missing"].tolist() == [4, 0, 0] and (ours["class_3"] != "").all()


def test_when_every_patient_has_both_classes_there_is_no_test():
    table = cohort("ab").assign(patient=np.arange(90) // 2)
    ours = described(table)
    assert ours["p"].isna().all() and (ours["several"] != "").all()
