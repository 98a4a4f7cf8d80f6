import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from support import folds_from

from dentflow.arms.features import Features
from dentflow.arms.leaky import leaky_predictions
from dentflow.arms.selected import SelectedClassifier
from dentflow.evaluation.decision import standardised_net_benefit
from dentflow.evaluation.table_one import table_one
from dentflow.selection.nested import select_in_fold
from dentflow.studies.signature.study import Selection

ARM = SelectedClassifier(learner="random_forest", grid={"trees": [25], "depth": [None]})
# A low bar, so that selection picks features even from noise.
SETTINGS = Selection(bootstraps=20, inner_folds=2, min_frequency=0.2).model_dump()


def noise(seed):
    random, names = np.random.default_rng(seed), pd.Index([f"p{n:03d}" for n in range(279)])
    features = pd.DataFrame(random.normal(size=(279, 206)), names).add_prefix("f")
    return features, pd.DataFrame(
        {"label": [1] * 168 + [0] * 111, "group": names, "key": names}, names
    )


def fit(features, fold):
    selection = select_in_fold(features, fold.train, None, SETTINGS, 0)
    return ARM.fit(Features(features, selection=selection), fold)


def test_on_pure_noise_the_honest_auc_is_chance_and_the_leaky_one_is_not():
    honest, leaky = [], []
    for features, patients in map(noise, range(8)):
        rows = pd.concat(
            ARM.predict(fit(features, fold), Features(features), fold.test.index)
            for fold in folds_from(patients, 3)
        )
        honest.append(roc_auc_score(patients.loc[rows["sample_id"], "label"], rows["p_yes"]))
    for features, patients in map(noise, range(2)):
        rows = leaky_predictions(
            features,
            patients,
            ["no", "yes"],
            SETTINGS | {"min_frequency": 0.5, "bootstraps": 10},
            ARM,
            5,
        )
        leaky.append(roc_auc_score(rows["label"], rows["p_yes"]))
    assert 0.45 < np.mean(honest) < 0.55 and np.mean(leaky) > 0.65 and np.ptp(honest) > 0


def test_test_patients_change_nothing_that_is_fitted():
    features, patients = noise(0)
    features["f0"] += patients["label"]
    fold, spoilt = folds_from(patients, 3)[0], features.copy()
    spoilt.loc[fold.test.index] = 1e6
    first, second = fit(features, fold), fit(spoilt, fold)
    assert "f0" in first.classifier.preparation.names and first.calibration == second.calibration
    assert np.array_equal(first.classifier.logits(features), second.classifier.logits(features))


def test_the_robustness_filter_drops_a_feature_that_follows_the_mask():
    features, patients = noise(0)
    features = features[["f0", "f1"]].add(patients["label"], axis=0)
    perturbed = features.assign(f1=features["f1"].to_numpy()[::-1], perturbation="grown")
    found = select_in_fold(features, patients, perturbed, SETTINGS | {"min_icc": 0.75}, 0)
    assert found["features"] == ["f0"]


def test_net_benefit_of_a_worked_example():
    # At a risk of 0.2, three of four positives and two negatives are treated: (3 - 2/4) / 4.
    truth = np.array([1, 1, 1, 1, 0, 0, 0, 0, 0, 0], bool)
    risk = np.array([0.9, 0.6, 0.2, 0.1, 0.7, 0.3, 0.1, 0.1, 0.1, 0.1])
    assert standardised_net_benefit(truth, risk, np.array([0.2, 0.5])) == pytest.approx(
        [0.625, 0.25]
    )
    assert standardised_net_benefit(truth, np.ones(10), np.array([0.4])) == pytest.approx([0])


def test_table_one_takes_a_column_with_more_cells_than_patients():
    values = pd.DataFrame({"note": list("xxxyyzw")})
    table = table_one(values, pd.Series(list("aaabbbb")), ["a", "b"])
    # Of the 35 ways to choose class a, only xxx, yyz and yyw put no note in both classes.
    assert table["p"].tolist() == pytest.approx([3 / 35] * 4, abs=0.01)


def test_table_one_is_scipys():
    random, labels = np.random.default_rng(1), pd.Series(["a"] * 60 + ["b"] * 40)
    values = pd.DataFrame(
        {
            "age": random.normal(60, 9, 100),
            "crp": random.exponential(size=100) ** 2,
            "sex": random.choice(["f", "m"], 100),
            "rare": ["yes"] * 5 + ["no"] * 95,
        }
    )
    table = table_one(values, labels, ["a", "b"]).drop_duplicates("variable")
    a, b = values[:60], values[60:]
    expected = {
        "Welch's t": stats.ttest_ind(a["age"], b["age"], equal_var=False),
        "Mann-Whitney": stats.mannwhitneyu(a["crp"], b["crp"]),
        "χ²": stats.chi2_contingency(pd.crosstab(values["sex"], labels), correction=False),
        "Fisher": stats.fisher_exact([[55, 40], [5, 0]]),
    }
    assert table["test"].tolist() == list(expected)
    assert table["p"].tolist() == pytest.approx([test.pvalue for test in expected.values()])
    assert table["first"].tolist()[::3] == [
        f"{a['age'].mean():.4g} ± {a['age'].std():.3g}",
        "55 (92%)",
    ]
