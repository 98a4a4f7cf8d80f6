import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit, softmax
from sklearn import metrics as reference
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from dentflow.evaluation.bootstrap import PatientBootstrap
from dentflow.evaluation.headline import mark_headline
from dentflow.evaluation.intervals import holm, t_interval
from dentflow.evaluation.metric_sets.classes import OVERALL_METRICS
from dentflow.evaluation.metric_sets.metric import Metric
from dentflow.evaluation.metrics import compute_metrics
from dentflow.evaluation.summary import Evaluation
from dentflow.report.performance import score_table
from dentflow.report.results import Results
from dentflow.targets.binary import Binary
from dentflow.targets.calibration import CALIBRATION_METRICS, choose_threshold, fit_calibration
from dentflow.targets.multiclass import Multiclass

BINARY = Binary(["no", "yes"])


@given(st.integers(0, 10**6), st.integers(2, 5), st.integers(10, 80), st.booleans())
def test_metrics_equal_scikit_learns_under_any_weighting(seed, classes, count, ties):
    random = np.random.default_rng(seed)
    labels = np.r_[np.arange(classes), random.integers(classes, size=count)]
    logits = random.normal(size=(len(labels), classes)) + np.eye(classes)[labels]
    probabilities = softmax(logits.round() if ties else logits, axis=1)
    predicted = probabilities.argmax(axis=1)
    copies = random.integers(0, 4, len(labels))
    copies[:classes] = 1
    target = (Binary if classes == 2 else Multiclass)([str(index) for index in range(classes)])
    ours = compute_metrics(target, labels, predicted, probabilities, copies[:, None].astype(float))

    truth, called, scores = (
        np.repeat(a, copies, axis=0) for a in (labels, predicted, probabilities)
    )
    one_hot = np.eye(classes)[truth]
    expected = {
        ("macro_f1", ""): reference.f1_score(truth, called, average="macro"),
        ("mcc", ""): reference.matthews_corrcoef(truth, called),
        ("balanced_accuracy", ""): reference.balanced_accuracy_score(truth, called),
        ("accuracy", ""): reference.accuracy_score(truth, called),
        ("auc", ""): reference.roc_auc_score(one_hot, scores),
        ("macro_pr_auc", ""): reference.average_precision_score(one_hot, scores),
        ("brier", ""): reference.brier_score_loss(truth, scores),
        ("log_loss", ""): reference.log_loss(truth, scores),
    }
    for index, name in enumerate(target.classes):
        own, said = truth == index, called == index
        expected["support", name] = own.sum()
        expected["precision", name] = reference.precision_score(own, said, zero_division=np.nan)
        expected["recall", name] = reference.recall_score(own, said)
        expected["specificity", name] = reference.recall_score(~own, ~said)
        expected["f1", name] = reference.f1_score(own, said)
        expected["auc", name] = reference.roc_auc_score(own, scores[:, index])
        expected["pr_auc", name] = reference.average_precision_score(own, scores[:, index])
        expected["observed_to_expected", name] = own.sum() / scores[:, index].sum()
    if classes == 2:
        expected["observed_to_expected", ""] = expected["observed_to_expected", "1"]
        expected["sensitivity", ""] = expected["recall", "1"]
        expected |= {(m, ""): expected[m, "1"] for m in ("specificity", "precision", "f1")}
    exact = {key: value[0] for key, value in ours.items() if not key[0].startswith("calibration")}
    assert exact == pytest.approx(expected, nan_ok=True)


def calibration_of(truth, risk, weights):
    labels = truth.astype(int)
    values = compute_metrics(BINARY, labels, labels, np.c_[1 - risk, risk], weights)
    return [values[name, ""] for name in CALIBRATION_METRICS]


@given(st.integers(0, 10**6), st.floats(0.05, 4), st.floats(-4, 4))
def test_calibration_slope_and_intercept_equal_statsmodels(seed, scale, shift):
    random = np.random.default_rng(seed)
    odds = random.normal(size=150)
    truth, risk = random.random(150) < expit(odds), expit(scale * odds + shift)
    slope, intercept, _ = calibration_of(truth, risk, np.ones((150, 1)))
    free = sm.GLM(truth, sm.add_constant(logit(risk)), sm.families.Binomial()).fit()
    held = sm.GLM(truth, np.ones(150), sm.families.Binomial(), offset=logit(risk)).fit()
    assert [slope[0], intercept[0]] == pytest.approx([free.params[1], held.params[0]], abs=1e-5)


def test_the_slopes_replicates_vary_as_statsmodels_clustered_error_says():
    random = np.random.default_rng(0)
    patients = np.arange(400).repeat(3)
    odds = random.normal(size=400)[patients]
    truth = random.random(400)[patients] < expit(odds / 2)
    weights = PatientBootstrap(range(400), 2000, 0).copies[patients].astype(float)
    slope, _, _ = calibration_of(truth, expit(odds), weights)
    model = sm.GLM(truth, sm.add_constant(odds), sm.families.Binomial())
    theirs = model.fit(cov_type="cluster", cov_kwds={"groups": patients}).bse[1]
    assert slope[1:].std() == pytest.approx(theirs, rel=0.06)


@pytest.mark.parametrize("risk", [[0.1, 0.2, 0.7, 0.9], [0, 0, 1, 1], [0.5] * 4])
def test_the_slope_is_undefined_for_separated_or_constant_probabilities(risk):
    slope, _, ratio = calibration_of(np.arange(4) > 1, np.array(risk, float), np.ones((4, 1)))
    assert np.isnan(slope[0]) and ratio[0] == pytest.approx(2 / sum(risk))


def test_metrics_of_an_absent_class_are_undefined_not_zero():
    labels = np.array([0, 0, 1, 1])
    probabilities = np.eye(3)[labels] * 0.7 + 0.1
    with warnings.catch_warnings(action="error"):
        ours = compute_metrics(
            Multiclass(list("abc")), labels, labels, probabilities, np.ones((4, 1))
        )
    assert np.isnan([ours[metric, "c"][0] for metric in ("recall", "f1", "auc", "pr_auc")]).all()
    assert ours["macro_f1", ""][0] == 1


def predictions(right, images=1, **names):
    """One patient for each entry of `right`, with that outcome on all of their images."""
    patients = np.repeat(np.arange(len(right)), images)
    positive = patients % 2 == 1
    called = positive == np.repeat(right, images)
    defaults = {"protocol": "internal", "model": "m", "arm": "cnn", "variant": "plain", "seed": 0}
    return pd.DataFrame(
        {
            "sample_id": np.arange(len(patients)).astype(str),
            "group": patients.astype(str),
            "fold": (patients // 2 % 5).astype(str),
            "label": np.where(positive, "yes", "no"),
            "predicted": np.where(called, "yes", "no"),
            "p_no": np.where(called, 0.2, 0.8),
            "p_yes": np.where(called, 0.8, 0.2),
            "headline": True,
            **(defaults | names),
        }
    )


def accuracy_interval(rows, replicates=400):
    return Evaluation(BINARY, replicates).fixed(rows)["accuracy", ""].interval(0.95)


def test_more_images_of_the_same_patients_do_not_narrow_the_interval():
    right = np.random.default_rng(0).random(60) < 0.7
    assert accuracy_interval(predictions(right, 8)) == accuracy_interval(predictions(right))


def test_intervals_cover_the_truth():
    random = np.random.default_rng(1)
    found = [accuracy_interval(predictions(random.random(100) < 0.7, 3), 200) for _ in range(150)]
    assert 0.89 <= np.mean([i["low"] <= 0.7 <= i["high"] for i in found]) < 1


def test_seeds_are_averaged_and_not_pooled():
    rows = pd.concat([predictions(np.ones(20, bool)), predictions(np.arange(20) % 2 == 1, seed=1)])
    values = PatientBootstrap(rows["group"], 0, 0).metrics(rows, BINARY)
    assert values["f1", ""][0] == pytest.approx((1 + 2 / 3) / 2)


def test_comparisons_are_paired():
    weak = np.arange(200) % 10 < 6
    slightly_better = weak | (np.arange(200) < 30)
    models = {"weak": weak, "twin": weak, "better": slightly_better}
    rows = pd.concat([predictions(right, model=name) for name, right in models.items()])
    methods = list(rows[["model", "arm", "variant"]].drop_duplicates().itertuples(False, None))
    pairs = [("models", methods[0], other) for other in methods[1:]]
    table = (
        Evaluation(BINARY, 500)
        .tables(rows, pairs)["comparisons"]
        .set_index(["model", "other_model"])
    )
    theirs = mcnemar([[120, 0], [12, 68]]).pvalue
    assert table.loc[("weak", "better"), "p_mcnemar"] == pytest.approx(theirs)
    low, high, p = table.loc[("weak", "twin"), ["low", "high", "p_holm"]]
    assert -0.03 < low < 0 < high < 0.03 and p == 1
    assert table.loc[("weak", "better"), "estimate"] == pytest.approx(-0.06)
    assert table.loc[("weak", "better"), "p_holm"] < 0.05


def test_the_gap_is_also_given_on_the_same_patients():
    internal = predictions(np.arange(40) < 30)
    external = predictions(np.arange(20) < 10, protocol="cross_center", fold="A")
    gaps = Evaluation(BINARY, 100).tables(pd.concat([internal, external]))["gaps"]
    assert gaps.set_index("patients")["estimate"].to_dict() == {"all": 0.25, "same": 0.5}


def test_the_best_reference_is_chosen_on_validation_scores():
    rows = pd.DataFrame({"protocol": ["internal"] * 2 + ["cross_center"] * 2, "fold": "A"})
    rows = rows.assign(model=["first", "second"] * 2, arm="cnn", variant="plain")
    history = rows.assign(kept=True, validation_macro_f1=[0.1, 0.9, 0.5, 0.6])
    assert mark_headline(rows, [("first", "cnn", "plain")], history).tolist() == [
        True,
        False,
        False,
        True,
    ]


@given(st.lists(st.floats(0.0001, 1), min_size=1, max_size=8))
def test_holm_equals_statsmodels(p_values):
    assert holm(np.array(p_values)) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_t_interval_equals_scipys():
    values = np.array([0.61, 0.7, 0.66, 0.73, 0.58])
    ours, theirs = t_interval(values), stats.ttest_1samp(values, 0).confidence_interval()
    assert (ours["low"], ours["high"]) == pytest.approx(theirs)


def test_calibration_undoes_overconfidence_and_a_shifted_prior():
    random = np.random.default_rng(0)
    true_logits = random.normal(size=(20000, 3)) + np.array([1.5, 0, -1])
    truth = softmax(true_logits, axis=1)
    labels = (random.random((20000, 1)) > truth.cumsum(axis=1)).sum(axis=1)
    logits = 3 * (true_logits - [1.5, 0, -1])
    fitted = fit_calibration(logits, labels, np.zeros(3))
    assert np.abs(fitted.probabilities(logits) - truth).max() < 0.03


def test_calibration_stays_finite_when_classes_are_separated():
    logits, labels = np.array([[9.0, -9], [-9, 9]]), np.array([0, 1])
    fitted = BINARY.calibrate(logits, labels, np.zeros(2))
    assert fitted.scale < 3
    assert fitted.decide(logits).tolist() == [0, 1]


@given(st.integers(0, 1000))
def test_thresholds_are_youdens_or_reach_the_target(seed):
    random = np.random.default_rng(seed)
    truth = np.arange(40) % 2 == 0
    scores = (random.normal(size=40) + truth).round(1)
    false_rate, true_rate, _ = reference.roc_curve(truth, scores)
    called = scores >= choose_threshold(scores, truth)
    assert called[truth].mean() - called[~truth].mean() == pytest.approx(
        (true_rate - false_rate).max()
    )
    assert (scores[truth] >= choose_threshold(scores, truth, 0.9)).mean() >= 0.9


def test_one_entry_gives_a_new_metric_intervals_and_a_column(monkeypatch, tmp_path):
    errors = Metric("Error rate", lambda tally: 1 - tally.hits.sum(axis=1) / tally.total)
    monkeypatch.setitem(OVERALL_METRICS, "errors", errors)
    method, target = {"model": "m", "arm": "cnn", "variant": "plain"}, Multiclass(["a", "b"])
    rows = pd.DataFrame({"label": ["a", "b"] * 20, "predicted": ["a", "b", "a", "a"] * 10})
    rows = rows.assign(sample_id=rows.index, group=rows.index, p_a=0.5, p_b=0.5, **method)
    rows = rows.assign(protocol="internal", fold="0", seed=0, headline=True)
    for name, table in Evaluation(target, 200).tables(rows).items():
        table.to_parquet(tmp_path / f"{name}.parquet")
    paths = {path.stem: path for path in tmp_path.iterdir()}
    table = score_table(Results(paths, target, "internal", method, 0.95), "internal")
    assert table["Error rate"][0].startswith("0.250\n(0.1") and table["Error rate"][1] == "0.500"
