"""Ordinal, continuous and multi-label targets: their labels, metrics, learners and verdicts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, softmax
from scipy.stats import spearmanr
from sklearn import metrics as reference
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.svm import LinearSVC
from statsmodels.miscmodels.ordinal_model import OrderedModel

import dentflow
from dentflow.arms.features import Features
from dentflow.arms.saved import SavedModel
from dentflow.arms.stack import Stack
from dentflow.classifiers.regression import fit_lasso
from dentflow.classifiers.ridge import fit_least_squares
from dentflow.cnn.vectors import Vectors
from dentflow.cohort.ingest import ingest_cohort
from dentflow.common.errors import InputError
from dentflow.evaluation.metrics import chance_levels, compute_metrics
from dentflow.evaluation.summary import Evaluation
from dentflow.pipeline.load import parse_config
from dentflow.splits.fold import Fold
from dentflow.targets.conformal import fit_band
from dentflow.targets.continuous import Continuous
from dentflow.targets.multilabel import Multilabel
from dentflow.targets.ordinal import Ordinal

AGE = {"kind": "continuous", "unit": "years"}
GRADE = {"kind": "ordinal", "order": [2, 3, "4a", "4b"]}
FINDS = {"kind": "multilabel"}
few = settings(max_examples=10)


def config_with(target, folder, cohort=(), **study):
    raw = {
        "cohorts": {"c": {"table": "t.csv", "each_row_is_a_patient": True, **dict(cohort)}},
        "studies": {"s": {"kind": "auto", "cohort": "c", "target": target} | study},
    }
    return parse_config(raw, folder / "study.yaml")


def read(folder, target, labels, cohort=(), **columns):
    """The labels of a table, in its order and as the result tables have them."""
    names = [f"s{number:03d}" for number in range(len(labels))]
    noise = np.random.default_rng(0).normal(size=len(labels))
    table = pd.DataFrame({"sample_id": names, "label": labels, "x": noise, **columns})
    table.to_csv(folder / "t.csv", index=False)
    config = config_with(target, folder, cohort)
    cohort, labellings = config.cohorts["c"], config.labellings_of("c")
    written = ingest_cohort(cohort, cohort.table, folder, labellings=labellings).samples["label"]
    return labellings[0].target(written).labels(written).tolist()


@pytest.mark.parametrize(
    ("target", "written", "meant"),
    [
        (AGE, ["7,5", "12", "1.000,25", "9 years"], [7.5, 12, 1000.25, 9]),
        (AGE, ["980.5", "1,000", "−2", "1e1"], [980.5, 1000, -2, 10]),
        (GRADE, ["2.0", " 4A", "3", "4 b"], ["2", "4a", "3", "4b"]),
        (FINDS, ["b ; a", "", "A;a;", "none", "a", "a"], ["a;b", "", "a", "", "a", "a"]),
        (FINDS | {"separator": ","}, ["2,0", "['0', '2']", "[]", "2"], ["0,2", "0,2", "", "2"]),
    ],
)
def test_labels_are_read_as_people_write_them(tmp_path, target, written, meant):
    assert read(tmp_path, target, written) == meant


@pytest.mark.parametrize(
    ("target", "written", "cause"),
    [
        (AGE, ["7", "adult", "9", ">18"], "rows 3, 5: a continuous label .* 'adult', '>18'"),
        (AGE, ["7", "", "9", "8"], "row 3: the label is empty"),
        (AGE, ["7", "n/a", "9", "8"], "row 3: the label is 'n/a'"),
        (AGE, ["1,250", "2,500", "3,125"], "must be a clear number"),
        (AGE, ["7 months", "8", "9"], "write them as in -1234.5, in years"),
        (AGE, [*range(6, 26), 999], "row 22: the label 999 lies far from all others"),
        (AGE, [0, 1, 0, 1], "for classes, leave out `target`"),
        (GRADE, ["2", "3", "4c"], "row 4: the labels '4c' are not in the `order`"),
        (GRADE, ["2", "unknown", "3"], "row 3: the label is 'unknown'"),
        (GRADE, ["3", "3"], "two grades or more"),
        (FINDS, ["a", "b", "a,b"], "row 4: 'a,b' seem to list several findings"),
        (FINDS, ["a", "b", "NA"], "row 4: the label is 'NA'"),
        (FINDS, ["a", "b", "a;none"], "row 4: the label lists a finding beside 'none'"),
        (FINDS, ["caries"] * 9 + ["crown;careis"], "row 11: the label 'careis' looks like"),
        (FINDS, ["a", ""], "two findings or more"),
    ],
)
def test_bad_labels_are_refused_with_their_rows(tmp_path, target, written, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, target, written)


def test_findings_may_have_a_column_each(tmp_path):
    cohort, others = {"label_columns": ["a", "b"]}, ["benign"] * 4
    labels = read(
        tmp_path, FINDS, others, cohort, a=["Yes", "no", "1.0", "0"], B=["x", "x", "", ""]
    )
    assert labels == ["a;b", "b", "a", ""]
    with pytest.raises(InputError, match="rows 3, 4: a is '', 'maybe', which is neither"):
        read(tmp_path, FINDS, others, cohort, a=["yes", "", "maybe", "no"], b=["x"] * 4)


def test_a_copy_of_the_label_is_refused_and_a_good_predictor_is_not(tmp_path):
    ages = np.random.default_rng(1).uniform(6, 18, 80).round(1)
    for copy in (-12 * ages, ages.round()):
        with pytest.raises(InputError, match="'other' is a copy of the label"):
            read(tmp_path, AGE, ages, other=copy)
    assert read(tmp_path, AGE, ages, other=ages + np.sin(np.arange(80)) / 2) == list(ages)
    finds = ["a;b", "a", "b", ""] * 10
    with pytest.raises(InputError, match="for the finding 'a', column 'other'"):
        read(tmp_path, FINDS, finds, other=[1, 1, 0, 0] * 10)


@pytest.mark.parametrize(
    ("target", "others", "cause"),
    [
        (AGE, {"kind": "signature"}, "signature study takes only classes.*`kind: auto`"),
        (GRADE, {"kind": "fusion"}, "fusion study takes only classes.*`kind: auto`"),
        (AGE, {"positive": "1"}, "cannot go with a `target`"),
        (FINDS, {"cohort": {"classes": {"a": ["b"], "c": ["d"]}}}, "`classes` merges whole labels"),
        (AGE, {"cohort": {"label_columns": ["a", "b"]}}, "needs `target: {kind: multilabel}`"),
        ("continuous", {}, "s.target: write it as in .* ordinal, continuous, multilabel"),
        ({"kind": "regression"}, {}, "s.target: write it as in"),
        ({"kind": "ordinal"}, {}, "s.target.order: Field required"),
        (GRADE | {"order": [1, 2, "2.0"]}, {}, "one twice"),
        (AGE | {"units": "mm"}, {}, "s.target.units: unknown key; did you mean `unit`"),
    ],
)
def test_a_config_that_cannot_work_says_why(tmp_path, target, others, cause):
    with pytest.raises(InputError, match=cause):
        config_with(target, tmp_path, **others)


def weighted(target, random, *columns):
    """The metrics under some copies of each case, and the columns with those copies."""
    copies = np.r_[np.ones(5, int), random.integers(0, 4, len(columns[0]) - 5)]
    values = compute_metrics(target, *columns, copies[:, None].astype(float))
    return {key: value[0] for key, value in values.items()}, *(
        np.repeat(column, copies, axis=0) for column in columns
    )


def assert_among(ours, expected):
    assert {key: ours[key] for key in expected} == pytest.approx(expected)


@few
@given(st.integers(0, 10**6), st.integers(3, 5))
def test_the_metrics_of_grades_equal_scikit_learns(seed, count):
    random, names = np.random.default_rng(seed), list("edcba")[:count]
    labels = np.r_[np.arange(count), random.integers(count, size=40)]
    scores = softmax(random.normal(size=(len(labels), count)) + np.eye(count)[labels], axis=1)
    ours, truth, called, scores = weighted(Ordinal(names), random, labels, scores.argmax(1), scores)
    cuts = {
        ("auc", names[cut]): reference.roc_auc_score(truth >= cut, scores[:, cut:].sum(axis=1))
        for cut in range(1, count)
    }
    overall = {
        "weighted_kappa": reference.cohen_kappa_score(truth, called, weights="quadratic"),
        "accuracy": reference.accuracy_score(truth, called),
        "within_one": np.mean(abs(truth - called) <= 1),
        "mae": reference.mean_absolute_error(truth, called),
        "auc": np.mean(list(cuts.values())),
    }
    assert_among(ours, cuts | {(name, ""): value for name, value in overall.items()})


@few
@given(st.integers(0, 10**6), st.sampled_from([1e-4, 1, 1e6]))
def test_the_metrics_of_numbers_equal_scikit_learns(seed, unit):
    random = np.random.default_rng(seed)
    values = unit * random.integers(10, 30, 40)
    estimates = values + unit * random.integers(-5, 8, 40)
    columns = values, estimates, estimates[:, None] + unit * np.array([0, -3.5, 3.5])
    ours, truth, called, _ = weighted(Continuous(), random, *columns)
    expected = {
        "mae": reference.mean_absolute_error(truth, called),
        "rmse": reference.root_mean_squared_error(truth, called),
        "r2": reference.r2_score(truth, called),
        "bias": np.mean(called - truth),
        "coverage": np.mean(abs(called - truth) < 3.5 * unit),
        "mae_below_chance": abs(truth[:, None] - called).mean() - abs(truth - called).mean(),
    }
    assert_among(ours, {(name, ""): value for name, value in expected.items()})
    plain = compute_metrics(Continuous(), *columns, np.ones((40, 1)))["rank_correlation", ""]
    assert plain[0] == pytest.approx(spearmanr(values, estimates).statistic)
    all_pairs = np.sqrt(np.square(values[:, None] - estimates).mean())
    assert chance_levels(Continuous(), *columns)["rmse", ""][0] == pytest.approx(all_pairs)


@few
@given(st.integers(0, 10**6), st.integers(2, 4))
def test_the_metrics_of_findings_equal_scikit_learns(seed, count):
    random, names = np.random.default_rng(seed), list("abcd")[:count]
    labels = np.r_[np.eye(count, dtype=int), random.integers(2, size=(40, count))]
    scores = expit(random.normal(size=labels.shape) + labels).round(1)
    calls = (scores > 0.6).astype(int)
    ours, truth, called, scores = weighted(Multilabel(names), random, labels, calls, scores)
    overall = {
        "auc": reference.roc_auc_score(truth, scores),
        "macro_pr_auc": reference.average_precision_score(truth, scores),
        "macro_f1": reference.f1_score(truth, called, average="macro"),
        "sensitivity": reference.recall_score(truth, called, average="macro"),
        "specificity": reference.recall_score(1 - truth, 1 - called, average="macro"),
        "accuracy": reference.accuracy_score(truth, called),
    }
    aucs = reference.roc_auc_score(truth, scores, average=None)
    by_finding = {("auc", name): auc for name, auc in zip(names, aucs, strict=True)}
    assert_among(ours, by_finding | {(name, ""): value for name, value in overall.items()})


def test_the_regressions_are_scikit_learns_with_a_penalty_for_each_output():
    random = np.random.default_rng(0)
    features, patients = random.normal(size=(60, 8)), random.integers(25, size=60)
    responses = np.c_[50 + features[:, 0] * 9, np.zeros(60)] + random.normal(size=(60, 2))
    variance = features.var(axis=0)
    scaled = features / np.sqrt(8 * (variance + 0.01 * np.median(variance)))
    both, own, penalties = (
        fit_least_squares(features, responses, patients),
        patients == patients[0],
        set(),
    )
    for output, values in enumerate(responses.T):
        (penalty,) = fit_least_squares(features, values[:, None], patients).tuned.values()
        left_out = Ridge(penalty).fit(scaled[~own], values[~own]).predict(scaled[own])
        assert both.held_out[own, output] == pytest.approx(left_out)
        theirs = Ridge(penalty).fit(scaled, values).predict(scaled)
        assert both.model.logits(features)[:, output] == pytest.approx(theirs)
        penalties.add(penalty)
    assert len(penalties) == 2
    lasso = fit_lasso(features, responses[:, :1], patients % 5)
    theirs = Lasso(*lasso.tuned.values()).fit(features, responses[:, 0]).predict(features)
    assert lasso.model.logits(features)[:, 0] == pytest.approx(theirs, abs=0.01)


def test_grade_probabilities_are_statsmodels_proportional_odds_and_calls_gain_kappa():
    random = np.random.default_rng(0)
    scores = random.normal(size=(1500, 1))
    grades = np.searchsorted([0, 1.5, 3], 1.5 * scores[:, 0] + random.logistic(size=1500))
    calibration = Ordinal(list("abcd")).calibrate(scores, grades, np.zeros(1))
    theirs = OrderedModel(grades, scores, distr="logit").fit(method="bfgs", disp=False).predict()
    assert calibration.probabilities(scores) == pytest.approx(theirs, abs=0.01)
    ours, likeliest = (
        reference.cohen_kappa_score(grades, calls, weights="quadratic")
        for calls in (calibration.decide(scores), theirs.argmax(axis=1))
    )
    assert ours > likeliest + 0.02


@pytest.mark.parametrize("patients", [6, 20, 200])
def test_intervals_hold_nine_new_cases_in_ten_and_widen_with_the_error(patients):
    random, held, ratios = np.random.default_rng(0), [], []
    for _ in range(150):
        scores = random.uniform(5, 25, patients + 200)
        values = 3 + scores * (1 + random.normal(0, 0.1, len(scores)))
        band = fit_band(scores[:patients], values[:patients], patients)
        _, low, high = band(scores[patients:, None]).T
        held.append(np.mean((low <= values[patients:]) & (values[patients:] <= high)))
        ratios.append(band.half_widths[1] / band.half_widths[0])
    assert 0.87 < np.mean(held) < (0.92 if patients > 9 else 0.96)
    assert patients < 200 or np.mean(ratios) > 3


def blend_of(target, labels, parts, features):
    names = features.columns.index
    table = pd.DataFrame({"label": labels.tolist(), "group": names, "key": names}, names)
    fold = Fold(target, table[:200], table[:0], table[200:][["key"]])
    return Stack(parts=parts).fit(replace(features), fold), fold.test.index


def test_an_image_and_a_column_can_multiply_and_the_blend_is_explained_and_saved(tmp_path):
    random, names = np.random.default_rng(0), [f"s{number}" for number in range(300)]
    size, pixel = random.uniform(50, 150, 300), random.uniform(0.1, 0.5, 300)
    vectors = np.outer(size, random.normal(size=30)) + random.normal(0, 5, (300, 30))
    columns = pd.DataFrame({"clinical_pixel": pixel, "clinical_noise": vectors[::-1, 0]}, names)
    features = Features(columns, vectors={"frozen": Vectors(names, vectors, [10, 20])})
    target, parts = Continuous(unit="mm"), ["frozen", "clinical", "joint"]
    fit, tested = blend_of(target, size * pixel, parts, features)
    added = LinearRegression().fit(np.c_[size, pixel], size * pixel).predict(np.c_[size, pixel])
    logits = fit.logits(features, tested)[:, 0]
    assert abs(logits - (size * pixel)[200:]).mean() < abs(added - size * pixel).mean() / 4

    shap = Stack().explain(fit, features, tested)
    assert set(shap["feature"]) == {*columns, "frozen features"} and set(shap["unit"]) == {"mm"}
    by_case = shap.groupby("sample_id", sort=False)
    assert (by_case["shap"].sum() + by_case["base"].first()).tolist() == pytest.approx(logits)
    Stack().save(fit, tmp_path, SavedModel("auto", "table"))
    arm, loaded = Stack.load(tmp_path, SavedModel.load(tmp_path))
    pd.testing.assert_frame_equal(*(arm.predict(each, features, tested) for each in (fit, loaded)))


def test_each_finding_weighs_the_source_that_shows_it():
    random, names = np.random.default_rng(0), [f"s{number}" for number in range(300)]
    has = (random.random((300, 2)) < [0.4, 0.15]).astype(int)
    values = random.normal(size=(300, 2)) + 2 * has
    columns = pd.DataFrame(values, names, ["texture", "clinical_age"])
    features, parts = Features(columns), ["radiomics", "clinical"]
    fit, tested = blend_of(Multilabel(["a", "b"]), has, parts, features)
    rows = Stack().predict(fit, features, tested)
    best = reference.roc_auc_score(has[200:], values[200:], average=None)
    assert reference.roc_auc_score(has[200:], rows[["p_a", "p_b"]], average=None) == pytest.approx(
        best, abs=0.04
    )
    assert rows[["p_a", "p_b"]].mean().tolist() == pytest.approx(has[200:].mean(axis=0), abs=0.06)
    by_case = Stack().explain(fit, features, tested).groupby("sample_id", sort=False)
    highest = fit.logits(features, tested).max(axis=1)
    assert (by_case["shap"].sum() + by_case["base"].first()).tolist() == pytest.approx(highest)


def estimates_with(errors, unit=1.0, sign=1, **names):
    values = np.random.default_rng(0).normal(size=len(errors))
    estimates = unit * (sign * values + errors)
    about = {"protocol": "internal", "model": "m", "arm": "a", "variant": "", "seed": 0} | names
    rows = pd.DataFrame({"label": unit * values, "predicted": estimates, "headline": True, **about})
    rows = rows.assign(sample_id=rows.index, group=rows.index, fold=(rows.index % 2).astype(str))
    return rows.assign(predicted_low=estimates - unit, predicted_high=estimates + unit)


def test_a_lower_error_wins_and_no_verdict_depends_on_the_unit():
    errors, tables = np.random.default_rng(1).normal(size=60), []
    pairs = [("plain", ("m", "a", ""), ("other", "a", ""))]
    for unit in (1e-4, 1e3):
        rows = estimates_with(errors / 3, unit), estimates_with(errors, unit, model="other")
        tables.append(Evaluation(Continuous(), 200).tables(pd.concat(rows), pairs)["verdicts"])
    small, large = (table.set_index("question") for table in tables)
    expected = {"beats_chance": "yes", "below_chance": "no", "beats_plain": "yes"}
    assert small["answer"].to_dict() == expected and small.loc["beats_plain", "estimate"] < 0
    assert small["p"].tolist() == pytest.approx(large["p"].tolist(), rel=1e-6, abs=0)
    assert "was 0.0000" in small.loc["beats_chance", "sentence"]
    swapped = Evaluation(Continuous(), 200).tables(estimates_with(errors, sign=-1))["verdicts"]
    assert swapped["answer"].tolist() == ["no", "yes"]


@pytest.mark.parametrize("kind", ["continuous", "ordinal", "multilabel"])
def test_cross_validate_takes_each_target(kind):
    random = np.random.default_rng(0)
    X = random.normal(size=(90, 4))
    hidden, target = X[:, :2] + random.normal(0, 0.4, (90, 2)), None
    y, models = hidden[:, 0], {"first": Ridge(), "mean": DummyRegressor()}
    if kind == "ordinal":
        target = {"kind": kind, "order": ["low", "mid", "high", "unseen"]}
        y = np.array(target["order"])[np.searchsorted([-0.5, 0.5], y)]
        models["classifier"] = LogisticRegression()
    if kind == "multilabel":
        y = pd.DataFrame(hidden > 0.3, columns=["caries", "crown"])
        models = {"first": LinearSVC(), "forest": RandomForestClassifier(3)}
    results = dentflow.cross_validate(models, X, y, target=target, folds=2)
    rows = results.predictions.query("headline")
    truth = np.asarray(y)[rows["sample_id"].astype(int)]
    if kind == "multilabel":
        metric, expected = "auc", reference.roc_auc_score(truth, rows[["p_caries", "p_crown"]])
    elif kind == "ordinal":
        options = {"labels": target["order"], "weights": "quadratic"}
        metric = "weighted_kappa"
        expected = reference.cohen_kappa_score(truth, rows["predicted"], **options)
    else:
        metric, expected = "mae", reference.mean_absolute_error(truth, rows["predicted"])
    verdicts = results.verdicts.query("model == 'first' and other_model in ('', 'mean')")
    chance = verdicts.query("question == 'beats_chance'").iloc[0]
    assert (chance["metric"], chance["estimate"]) == (metric, pytest.approx(expected))
    assert set(verdicts.query("question != 'below_chance'")["answer"]) == {"yes"}
