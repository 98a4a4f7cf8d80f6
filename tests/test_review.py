"""What reviewers ask for beyond the headline: readers, patients, operating points, suspects."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, ndtr, ndtri
from scipy.stats import spearmanr
from sklearn import metrics as reference
from support import random_cohort

from dentflow.common.errors import InputError
from dentflow.evaluation.by_patient import patient_metrics
from dentflow.evaluation.external import external_gaps
from dentflow.evaluation.names import namer_for
from dentflow.evaluation.precision import expected_interval
from dentflow.evaluation.predictions import join_labels
from dentflow.evaluation.readers import reader_tables
from dentflow.evaluation.readings import readings, with_readings
from dentflow.evaluation.scorer import Scorer
from dentflow.evaluation.screening import operating_points, sensitivity_at
from dentflow.evaluation.suspects import suspect_labels
from dentflow.evaluation.verdicts import Judge
from dentflow.splits.assignments import Assignments
from dentflow.splits.leakage import check_no_leakage
from dentflow.splits.protocols import SplitSettings, make_splits
from dentflow.targets.binary import Binary

TARGET, METHOD = Binary(["sound", "caries"]), ("model", "model", "model")
SCORER = Scorer(TARGET, 200)


def named(is_positive):
    return np.where(is_positive, "caries", "sound")


def scored(count=300, separation=2.0, seed=0, patients=None, protocol="holdout"):
    random = np.random.default_rng(seed)
    truth = random.random(count) < 0.35
    risk = expit(separation * (truth - 0.5) + random.normal(size=count))
    ids = pd.Series(range(count)).astype(str)
    owners = ids if patients is None else pd.Series(patients).astype(str)
    rows = pd.DataFrame({"sample_id": ids, "patient_id": owners, "group": owners})
    rows = rows.assign(label=named(truth), predicted=named(risk > 0.5), p_sound=1 - risk)
    rows[["model", "arm", "variant"]] = METHOD
    return rows.assign(p_caries=risk, protocol=protocol, fold="0", seed=0, headline=True)


def beside(rows, **columns):
    samples = rows[["sample_id", "patient_id", "group", "label"]]
    samples = samples.join(pd.DataFrame(columns).astype(str).add_prefix("reader_"))
    both = with_readings(
        rows.drop(columns=["patient_id", "group", "label"]),
        readings(samples, TARGET, TARGET.classes),
    )
    read = join_labels(both, samples).query("arm == 'reader'")
    return reader_tables(Judge(SCORER, METHOD, namer_for(rows)), rows, read)


def impression(rows, separation, seed=1):
    noise = np.random.default_rng(seed).normal(size=len(rows))
    return separation * ((rows["label"] == "caries").to_numpy() - 0.5) + noise


def test_readers_are_scored_on_the_cases_that_they_read_as_the_references_do():
    rows = scored()
    truth, feeling = rows["label"] == "caries", impression(rows, 0.8)
    grade = np.digitize(feeling, [-1, 0, 1])
    calls = np.where(rows.index < 200, named(feeling > 0), "n/a")
    tables = beside(rows, a=calls, b=np.array(["3", "4a", "4b", "10"])[grade])
    paired, first = tables["readers"].set_index(["reader", "metric"]), slice(0, 200)
    assert paired.loc[
        ("a", "sensitivity"), ["cases", "of_model", "of_reader"]
    ].tolist() == pytest.approx(
        [
            200,
            *(
                reference.recall_score(truth[first], c[first])
                for c in (rows["p_caries"] > 0.5, feeling > 0)
            ),
        ]
    )
    assert paired.loc[("b", "auc"), "of_reader"] == pytest.approx(
        reference.roc_auc_score(truth, grade)
    )
    assert ("a", "auc") not in paired.index and ("b", "sensitivity") not in paired.index
    agreement = tables["agreement"].set_index(["reader", "other_reader"])["estimate"]
    assert agreement["a", ""] == pytest.approx(
        reference.cohen_kappa_score(calls[first], rows["predicted"][first])
    )
    assert agreement["b", ""] == pytest.approx(spearmanr(grade, rows["p_caries"]).statistic)
    assert list(tables["verdicts"]["answer"]) == ["yes", "yes"]


def test_a_reader_on_the_models_own_curve_is_not_beaten_however_cautious():
    rows = scored(1500)
    tables = beside(rows, cautious=named(impression(rows, 2.0) > 1.3), expert=rows["label"])
    assert list(tables["verdicts"]["answer"]) == ["unclear", "no"]
    assert (
        tables["readers"].query("reader == 'cautious' and metric == 'sensitivity'")["low"].item()
        > 0
    )


def test_no_win_is_claimed_over_scores_that_run_the_other_way():
    rows = scored()
    (verdict,) = beside(rows, a=-impression(rows, 3))["verdicts"].to_dict("records")
    assert verdict["answer"] == "unclear" and "runs the other way" in verdict["sentence"]


@pytest.mark.parametrize("words", [("Sound", "CARIES"), ("0", "1"), ("no", "Yes"), ("1", "2")])
def test_calls_are_read_however_they_are_written(words):
    samples = pd.DataFrame({"sample_id": list("abcd"), "reader_a": [*words, "", words[1]]})
    read = readings(samples, TARGET, TARGET.classes).set_index("sample_id")
    assert read["predicted"].to_dict() == {"a": "sound", "b": "caries", "d": "caries"}


def test_a_call_that_is_no_class_is_refused_by_name():
    samples = pd.DataFrame({"sample_id": list("abc"), "reader_a": ["sound", "caries", "maybe"]})
    with pytest.raises(InputError, match=r"(?s)reader 'a'.*maybe"):
        readings(samples, TARGET, TARGET.classes)


@given(st.integers(0, 999), st.floats(0.01, 0.99))
def test_the_sensitivity_at_a_specificity_lies_on_the_roc_curve(seed, specificity):
    random = np.random.default_rng(seed)
    truth, weights = np.arange(40) < 15, random.integers(1, 4, (40, 2))
    risks = (truth + random.normal(size=40)).round(seed % 3)
    curves = (reference.roc_curve(truth, risks, sample_weight=w)[:2] for w in weights.T)
    expected = [np.interp(1 - specificity + 1e-12, *curve) for curve in curves]
    assert sensitivity_at(risks, truth, weights, specificity) == pytest.approx(expected)


def test_predictive_values_follow_the_stated_prevalence():
    rows = scored()
    truth, called = rows["label"] == "caries", rows["predicted"] == "caries"
    weights = np.where(truth, 0.05 / truth.sum(), 0.95 / (~truth).sum())
    points = operating_points(SCORER, rows, 0.9, 0.05).set_index("metric")
    assert list(points.loc[["ppv", "npv"], "estimate"]) == pytest.approx(
        [
            reference.precision_score(truth, called, sample_weight=weights, pos_label=side)
            for side in (1, 0)
        ]
    )
    _, low, high = points.loc["sensitivity_at_specificity", ["estimate", "low", "high"]]
    assert low < ndtr(2 - ndtri(0.9)) < high


def test_a_sample_without_a_false_call_does_not_promise_a_high_predictive_value():
    ppv = operating_points(SCORER, scored(80, 20), 0.9, 0.01).set_index("metric").loc["ppv"]
    assert ppv["estimate"] == 1 and ppv["low"] < 0.2


def test_a_patient_has_what_any_tooth_has_and_chance_allows_for_their_number():
    patients = np.repeat(np.arange(300), np.tile([1, 8], 150))
    rows = scored(len(patients), 0, patients=patients)
    table = patient_metrics(SCORER, rows).set_index("metric")
    has, risk = (
        side.groupby(patients).max() for side in (rows["label"] == "caries", rows["p_caries"])
    )
    auc = table.loc["auc"]
    assert auc["estimate"] == pytest.approx(reference.roc_auc_score(has, risk))
    assert 0.5 < auc["low"] < auc["chance"] < auc["high"]
    assert table.loc["sensitivity", "estimate"] == pytest.approx(
        reference.recall_score(has, risk > 0.5)
    )
    assert patient_metrics(SCORER, scored()).empty


def test_views_of_one_outcome_are_averaged():
    rows = scored()
    rows["patient_id"] = rows["group"] = rows["label"] + (rows.index // 6).astype(str)
    by_patient = rows.groupby("patient_id")
    expected = reference.roc_auc_score(
        by_patient["label"].first() == "caries", by_patient["p_caries"].mean()
    )
    assert patient_metrics(SCORER, rows).set_index("metric")["estimate"]["auc"] == pytest.approx(
        expected
    )


def test_swapped_labels_come_first_among_the_suspects():
    rows = scored(separation=4)
    rows.loc[:14, "label"] = named(rows.loc[:14, "label"] == "sound")
    suspects = suspect_labels(rows, TARGET)
    assert (suspects["sample_id"][:15].astype(int) < 15).sum() >= 12
    assert (suspects["suggested"] != suspects["label"]).all() and len(suspects) < 30


def test_only_an_external_cohort_that_is_harder_is_said_to_be():
    cohorts = [
        scored(separation=s, seed=n, protocol="external").assign(fold=f"c{n}")
        for n, s in ((1, 2), (2, 0.5))
    ]
    rows = pd.concat([scored(protocol="internal"), *cohorts])
    rows["group"] = rows["fold"] + rows["group"]
    verdicts = external_gaps(Judge(SCORER, METHOD), rows, "internal")
    assert {v["center"]: v["answer"] for v in verdicts} == {"c1": "unclear", "c2": "yes"}


def test_the_expected_interval_is_that_of_a_real_model_of_that_skill():
    rows = scored(400, 1.2, protocol="internal")
    samples = rows[["sample_id", "patient_id", "group", "label"]]
    auc, reach = expected_interval(samples, rows[["sample_id", "protocol", "fold"]], TARGET, 0.95)
    real = SCORER.pooled(rows)["auc", ""].interval(0.95)
    assert auc == pytest.approx(0.8, abs=0.04)
    assert reach == pytest.approx((real["high"] - real["low"]) / 2, rel=0.2)


def test_a_learning_curve_tests_the_same_patients_on_nested_parts_of_the_training_ones():
    samples, settings = (
        random_cohort(0, 90, classes=2),
        SplitSettings(["internal"], 3, learning_curve=True),
    )
    splits, notes = make_splits(samples, settings, Assignments())
    check_no_leakage(splits, samples)
    rows = splits.merge(samples[["sample_id", "patient_id"]]).query(
        "protocol in ['internal', 'learning_curve']"
    )
    tested, learned = (
        rows[(rows["role"] == "test") == side].groupby("fold")["patient_id"].agg(set)
        for side in (True, False)
    )
    assert learned["0-4"] < learned["0-2"] < learned["0"] and tested["0-4"] == tested["0"]
    assert len(learned["0-2"]) == len(learned["0"]) // 2
    assert "0-8" not in learned and "1/8" in notes[0]


def test_with_a_flat_fold_the_positive_classs_auc_is_still_the_overall_one():
    rows = scored(protocol="internal")
    rows.loc[:99, ["fold", "p_sound", "p_caries"]] = "flat", 0.6, 0.4
    scores = SCORER.pooled(rows)
    assert scores["auc", "caries"].interval(0.95) == scores["auc", ""].interval(0.95)
