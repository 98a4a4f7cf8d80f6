import itertools
import math

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

from dentflow.classifiers.classifier import Classifier
from dentflow.classifiers.learners import LEARNERS, Cases, fit_candidates
from dentflow.classifiers.preparation import Preparation

GRIDS = {
    "random_forest": {"trees": [10, 25], "depth": [4]},
    "xgboost": {"trees": [5, 12], "depth": [3], "learning_rate": [0.2], "min_child_weight": [1]},
    "logistic_regression": {"C": [0.5]},
    "svm": {"C": [2]},
}
EACH = [
    (name, n) for name, own in LEARNERS.items() for n in (2, 3) if n == 2 or not own.binary_only
]


def example(classes=2):
    random = np.random.default_rng(0)
    labels = np.arange(90) % (classes + 1) % classes
    values = random.normal(size=(90, 6)) * [1, 2, 3, 1, 2, 3] + labels[:, None] * [0, 3, 1, 2, 0, 0]
    values[::7, 1] = np.nan
    return pd.DataFrame(values, [f"s{n}" for n in range(90)], list("abcdef")), labels


def first_classifier(name, table, labels):
    preparation = Preparation.fit(table)
    cases = Cases(preparation(table), labels, np.ones(len(labels)))
    return Classifier(preparation, fit_candidates(name, cases, GRIDS[name], 0)[0][1])


@pytest.mark.parametrize(("name", "classes"), [each for each in EACH if each[0] != "random_forest"])
def test_a_stored_model_computes_what_its_library_does(tmp_path, name, classes):
    table, labels = example(classes)
    first_classifier(name, table[:60], labels[:60]).save(tmp_path / "c.safetensors")
    stored = Classifier.load(tmp_path / "c.safetensors")
    estimator, method = {
        "xgboost": (
            XGBClassifier(n_estimators=5, max_depth=3, learning_rate=0.2, max_bin=64),
            "predict",
        ),
        "logistic_regression": (LogisticRegression(C=0.5), "decision_function"),
        "svm": (SVC(C=2), "decision_function"),
    }[name]
    prepared = (
        make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
        .fit(table[:60])
        .transform(table)
    )
    estimator.fit(prepared[:60], labels[:60], sample_weight=np.ones(60))
    theirs = getattr(estimator, method)(
        prepared[60:], **{"output_margin": True} if name == "xgboost" else {}
    )
    ours = stored.model.output(stored.preparation(table[60:]))
    assert (ours if theirs.ndim == 2 else ours[:, 1]) == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize(("name", "classes"), EACH)
def test_shap_values_add_up_to_the_output(name, classes):
    table, labels = example(classes)
    classifier, targets = first_classifier(name, table, labels), np.array([1, classes - 1, 1])
    rows = classifier.explain(table[:3], list("xyz"), targets).groupby("sample_id")
    output = classifier.model.output(classifier.preparation(table[:3]))[range(3), targets]
    assert (rows["shap"].sum() + rows["base"].first()).to_numpy() == pytest.approx(output, abs=1e-5)
    assert rows.get_group("s1")["value"].to_numpy() == pytest.approx(table.loc["s1"].to_numpy())


def test_reductions_are_scikit_learns():
    table, labels = example(3)
    whole = Preparation.fit(table)
    best = SelectKBest(k=3).fit(whole(table), labels).get_support()
    assert whole.reduced("kbest", table, labels, 3, 0.9).names == list(table.columns[best])
    components = whole.reduced("pca", table, labels, 3, 0.8)(table)
    assert np.abs(components) == pytest.approx(np.abs(PCA(0.8).fit_transform(whole(table))))


@pytest.mark.parametrize("columns", [["a", "b"], ["a", "smoker"], ["smoker"], []])
def test_smote_evens_the_classes_and_keeps_categories_whole(columns):
    table, labels = example()
    table = table.assign(smoker=["no", "yes", "former"] * 30)[columns]
    values, resampled = Preparation.fit(table).oversampled(table, labels, 0)
    assert np.bincount(resampled).tolist() == [60, 60] and len(values) == 120
    if "smoker" in columns:
        assert set(values[:, -2:].ravel()) == {0, 1}


def test_with_no_features_a_model_knows_only_the_class_shares():
    table, labels = example()
    logits = first_classifier("random_forest", table[[]], labels).logits(table)
    assert np.exp(logits) == pytest.approx(np.tile([2 / 3, 1 / 3], (90, 1)))


def svm(columns):
    features = np.random.default_rng(0).standard_t(3, size=(70, columns))
    cases = Cases(features[:60], np.arange(60) % 2, np.ones(60))
    return fit_candidates("svm", cases, GRIDS["svm"], 0)[0][1], features[60:]


def test_an_svms_shap_values_are_those_of_trying_every_subset():
    model, cases = svm(7)

    def worth(known):
        return np.array(
            [model.output(np.where(known, case, model.background))[:, 1].mean() for case in cases]
        )

    worths = {known: worth(known) for known in itertools.product([False, True], repeat=7)}
    expected = np.zeros(cases.shape)
    for known, column in itertools.product(worths, range(7)):
        if not known[column]:
            gain = worths[(*known[:column], True, *known[column + 1 :])] - worths[known]
            expected[:, column] += gain / (7 * math.comb(6, sum(known)))
    np.testing.assert_allclose(model.explain(cases)[0][..., 1], expected, atol=1e-9)


@pytest.mark.parametrize("columns", [1, 30, 500])
def test_an_svms_shap_values_add_up_with_many_features_and_far_outliers(columns):
    model, cases = svm(columns)
    cases[0, 0] = 1e4
    values, base = model.explain(cases)
    np.testing.assert_allclose(values.sum(axis=1) + base, model.output(cases), atol=1e-6)
