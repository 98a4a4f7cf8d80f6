"""Intervals and verdicts: their rules on made-up predictions, and the simulations in brief."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import f1_score, roc_auc_score
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint
from support import ROOT

from dentflow.common.errors import InputError
from dentflow.evaluation.intervals import UNBOUNDED, Score, holm
from dentflow.evaluation.metrics import metric_of
from dentflow.evaluation.probe import probe_table
from dentflow.evaluation.scorer import AUC
from dentflow.evaluation.shortcuts import shortcut_scores
from dentflow.evaluation.subgroups import subgroup_metrics
from dentflow.evaluation.summary import Evaluation
from dentflow.targets.binary import Binary
from dentflow.targets.multiclass import Multiclass

sys.path.append(str(ROOT / "benchmarks"))
import interval_coverage as simulation
from simulated import Scenario

BINARY = Binary(["no", "yes"])
EVALUATION = Evaluation(BINARY, 300)


def scored(count, signal, seed=0, first=0, **names):
    """One case a patient, in five folds; `signal` is the classes' distance."""
    patients = first + np.arange(count)
    positive = patients % 2 == 1
    risk = expit(np.random.default_rng(seed).normal(size=count) + signal * (positive - 0.5))
    defaults = {"protocol": "internal", "model": "m", "arm": "cnn", "variant": "", "seed": 0}
    defaults |= {"fold": (patients // 2 % 5).astype(str), "headline": True}
    return pd.DataFrame(
        dict.fromkeys(["sample_id", "patient_id", "group"], patients.astype(str))
        | {"label": np.where(positive, "yes", "no"), "predicted": np.where(risk > 0.5, "yes", "no")}
        | {"p_no": 1 - risk, "p_yes": risk}
        | (defaults | names)
    )


def width(rows, evaluation=EVALUATION):
    interval = evaluation.pooled(rows)[AUC].interval(evaluation.level)
    return interval["high"] - interval["low"]


def verdicts(*parts, pairs=(), evaluation=EVALUATION):
    return evaluation.tables(pd.concat(parts), pairs)["verdicts"].set_index("question")


@pytest.mark.parametrize("count", [2, 3, 10, 50])
def test_all_right_calls_get_about_the_exact_bound_on_patients(count):
    rows = scored(2 * count, 30, protocol="holdout", fold="0")
    thrice = pd.concat(rows.assign(sample_id=rows["sample_id"] + image) for image in "abc")
    interval = EVALUATION.pooled(thrice)["recall", "yes"].interval(0.95)
    exact, _ = proportion_confint(count, count, method="beta")
    assert (interval["low"], interval["high"]) == pytest.approx((exact, 1), abs=0.05)


def test_a_fixed_models_proportion_gets_wilsons_interval():
    rows = scored(300, 2, protocol="external", fold="0")
    _, *ours = Evaluation(BINARY).pooled(rows)["accuracy", ""].interval(0.9).values()
    right = (rows["label"] == rows["predicted"]).sum()
    assert ours == pytest.approx(proportion_confint(right, 300, 0.1, "wilson"), abs=0.002)


@given(
    st.integers(0, 999),
    st.sampled_from([(0, 1), (-1, 1), (0, np.inf), UNBOUNDED]),
    st.floats(0.5, 0.999),
)
def test_an_interval_ends_where_its_test_rejects(seed, bounds, level):
    random = np.random.default_rng(seed)
    score = Score(random.beta(*random.uniform(0.5, 9, 2), 50), bounds, random.integers(2, 99), 2)
    _, *limits = score.interval(level).values()
    assert [score.p_value(limit) for limit in limits] == pytest.approx([1 - level] * 2, rel=1e-4)


@settings(max_examples=12)
@given(st.integers(0, 999), st.integers(10, 40), st.sampled_from([-30, 0, 3, 30]))
def test_no_interval_collapses_or_leaves_its_range(seed, count, signal):
    rows, twin = scored(count, signal, seed), scored(count, signal, seed, model="twin")
    across = rows.assign(protocol="cross_center", fold=np.where(rows.index < 4, "A", "B"))
    pairs = [("plain", ("m", "cnn", ""), ("twin", "cnn", ""))]
    tables = EVALUATION.tables(pd.concat([rows, twin.assign(headline=False), across]), pairs)
    samples = rows.assign(age=np.nan, sex=np.where(rows.index < 3, "f", "m"), center="")
    subgroups = subgroup_metrics(rows, samples, BINARY, 100, 0).assign(**{"class": ""})
    for row in pd.concat([tables["metrics"], subgroups]).dropna(subset="low").to_dict("records"):
        least, most = metric_of(BINARY, row["metric"], row["class"]).bounds(2)
        assert least <= row["low"] <= row["estimate"] <= row["high"] <= most, row
        assert row["high"] - row["low"] > 0.01, row
    differences = pd.concat([tables["comparisons"], tables["gaps"]])
    assert len(differences) == 7
    assert differences.eval("-1 <= low < high - 0.05 and high <= 1").all()


def test_only_patients_who_trained_each_others_models_widen_an_interval():
    rows = scored(600, 1)
    fixed = width(rows.assign(protocol="holdout", fold="0"))
    for protocol in ("external", "cross_center"):
        assert width(rows.assign(protocol=protocol, fold="A")) == fixed
    for protocol in ("internal", "probe", "cross_center"):
        assert width(rows.assign(protocol=protocol)) / fixed == pytest.approx(2**0.5, abs=0.02)


def test_the_probe_and_the_shortcuts_are_widened_and_follow_the_level():
    rows, careful = scored(200, 1), replace(EVALUATION, level=0.99)
    probe = probe_table(rows, rows.drop(columns="protocol"), BINARY, 300, 0, 0.99)
    assert probe.eval("high - low")[:2].tolist() == pytest.approx([width(rows, careful)] * 2)
    samples = rows[["sample_id", "patient_id", "group", "label"]].assign(center=rows["predicted"])
    splits = pd.concat(
        rows[["sample_id"]].assign(fold=fold, role=np.where(rows["fold"] == fold, "test", "train"))
        for fold in "01234"
    )
    narrow, wide, wider = (
        shortcut_scores(samples, splits.assign(protocol=protocol), BINARY, 200, 0, level).eval(
            "high - low"
        )[0]
        for protocol, level in [("holdout", 0.95), ("internal", 0.95), ("internal", 0.99)]
    )
    assert 1.3 * narrow < wide < wider / 1.2


def test_the_level_reaches_every_interval_and_verdict():
    rows = pd.concat([scored(100, 0.5), scored(100, 0, 1, model="plain", headline=False)])
    pairs = [("plain", ("m", "cnn", ""), ("plain", "cnn", ""))]
    lax, strict = (replace(EVALUATION, level=x).tables(rows, pairs) for x in (0.6, 0.999))
    for name in ("metrics", "baseline", "comparisons", "verdicts"):
        assert (strict[name].eval("high - low") - lax[name].eval("high - low")).dropna().min() > 0
    assert (lax["verdicts"]["answer"][0], strict["verdicts"]["answer"][0]) == ("yes", "unclear")
    assert strict["verdicts"]["sentence"].str.contains("99.9% interval", regex=False).all()
    with pytest.raises(InputError, match="level"):
        Evaluation(BINARY, level=95)


def test_chance_is_the_score_of_shuffled_calls_not_of_the_commonest_class():
    random, target = np.random.default_rng(0), Multiclass(["a", "b", "c"])
    labels, guesses = (
        random.choice(3, 900, p=[0.8, 0.15, 0.05]),
        random.choice(3, 900, p=[0.7, 0.2, 0.1]),
    )
    rows = scored(900, 0).assign(p_a=1 / 3, p_b=1 / 3, p_c=1 / 3)
    rows["label"], rows["predicted"] = np.array(target.classes)[[labels, guesses]]
    tables = Evaluation(target, 200).tables(rows)
    shuffled = [f1_score(labels, random.permutation(guesses), average="macro") for _ in range(200)]
    row = tables["metrics"].query("scope == 'pooled' and metric == 'macro_f1'").iloc[0]
    assert row["chance"] == pytest.approx(np.mean(shuffled), abs=0.003)
    verdict = tables["verdicts"].iloc[0]
    assert (verdict["answer"], verdict["reference"]) == ("unclear", row["chance"])
    assert "unclear" in verdict["sentence"] and f"{row['high']:.2f}" in verdict["sentence"]


def test_comparisons_are_judged_by_family_with_holms_correction():
    others = {
        "clinical": ("gain", 0),
        "plain": ("plain", 5),
        "a": ("models", 2),
        "b": ("models", 0),
    }
    parts = [scored(200, s, 1, model=name, headline=False) for name, (_, s) in others.items()]
    pairs = [(family, ("m", "cnn", ""), (name, "cnn", "")) for name, (family, _) in others.items()]
    tables = EVALUATION.tables(pd.concat([*parts, scored(200, 2)]), pairs)
    table = tables["verdicts"]
    assert table[["question", "other_model", "answer"]].to_numpy().tolist() == [
        ["beats_chance", "", "yes"],
        ["below_chance", "", "no"],
        ["radiomics_adds", "clinical", "yes"],
        ["beats_plain", "plain", "no"],
        ["beats_models", "a", "unclear"],
        ["beats_models", "b", "yes"],
    ]
    raw = tables["comparisons"]["p"]
    assert table["p"][2:].tolist() == [*raw[:2], *multipletests(raw[2:], method="holm")[1]]


def test_holm_skips_tests_that_could_not_be_made():
    assert holm(np.array([0.04, np.nan, 0.01])) == pytest.approx([0.04, np.nan, 0.02], nan_ok=True)


def test_folds_on_different_scales_raise_no_alarm_but_swapped_labels_do():
    rows = scored(1000, 0)
    rows["fold"] = np.where((rows.index % 10 < 8) == (rows["label"] == "yes"), "0", "1")
    rows["p_yes"] = rows["p_yes"] / 10 + np.where(rows["fold"] == "0", 0.2, 0.7)
    rows["p_no"] = 1 - rows["p_yes"]
    assert roc_auc_score(rows["label"], rows["p_yes"]) < 0.3
    alarm = verdicts(rows).loc["below_chance"]
    assert alarm["answer"] == "unclear" and alarm["low"] < 0.5 < alarm["high"]
    assert verdicts(scored(60, -2)).loc["below_chance", "answer"] == "yes"


def test_the_alarm_names_one_centre_with_swapped_labels():
    signals = {"A": 2, "B": -2, "C": 2}
    parts = [
        scored(60, signal, first=60 * number, protocol="cross_center", fold=center)
        for number, (center, signal) in enumerate(signals.items())
    ]
    alarm = verdicts(*parts).loc["below_chance"]
    assert (alarm["answer"], alarm["center"]) == ("yes", "B") and "“B”" in alarm["sentence"]


def test_a_test_set_of_one_class_is_unclear():
    table = verdicts(scored(20, 2, protocol="holdout", fold="0").query("label == 'yes'"))
    assert set(table["answer"]) == {"unclear"} and not table["sentence"].str.contains("nan").any()


def test_flat_folds_do_not_rank_cases_against_each_other():
    rows = scored(100, 2)
    rows["fold"] = (rows.index // 2 % 2 * (rows.index % 3 + rows.index % 2)).astype(str)
    rows["p_yes"] = 1 - (rows["label"] == "yes").groupby(rows["fold"]).transform("mean").clip(
        0.1, 0.9
    )
    rows = rows[rows.groupby("fold")["label"].transform("nunique") == 2]
    rows["p_no"] = 1 - rows["p_yes"]
    assert roc_auc_score(rows["label"], rows["p_yes"]) < 0.49
    row = EVALUATION.tables(rows)["metrics"].query("scope == 'pooled' and metric == 'auc'").iloc[0]
    assert (row["estimate"], row["flat_folds"]) == (0.5, rows["fold"].nunique())


def test_a_centre_loses_only_against_a_control():
    internal = scored(400, 3)
    centers = np.where(internal.index < 200, "north-1", "south")
    across = pd.concat([scored(200, 0.5), scored(200, 3, 1, 200)], ignore_index=True)
    across = across.assign(protocol="cross_center", fold=centers)
    halves = np.where(internal.index // 2 % 2, "-1", "-2")
    control = internal.assign(protocol="center_control", fold=centers + halves)
    alone, controlled = (
        EVALUATION.tables(pd.concat([internal, across, *more])) for more in ([], [control])
    )
    answers = [
        tables.pop("verdicts").query("question == 'centre_gap'").set_index("center")["answer"]
        for tables in (alone, controlled)
    ]
    assert answers[0].tolist() == ["unclear"] * 3
    assert answers[1].to_dict() == {"north-1": "yes", "south": "unclear", "mean": "yes"}
    for name, table in alone.items():
        pd.testing.assert_frame_equal(table, controlled[name])
    gaps = alone["gaps"].query("patients == 'same'")["estimate"].tolist()
    assert gaps[2] == pytest.approx(np.mean(gaps[:2]))


def test_simulated_intervals_hold_and_are_no_wider_than_they_need_be():
    random = np.random.default_rng(0)
    results = [
        simulation.coverage(scenario, 60, random)[scenario.target.primary_metric]
        for scenario in (
            Scenario(100, 0),
            Scenario(40, 1.5, images=2),
            Scenario(60, 2, simulation.THREE),
        )
    ]
    assert 0.93 <= np.mean([result.held for result in results]) <= 0.99
    assert np.mean([result.width for result in results]) <= 1.3


def test_simulated_claims_are_seldom_false_and_true_ones_are_found():
    random, noise, signal = np.random.default_rng(0), Scenario(60, 0), Scenario(100, 2)
    assert (simulation.chance_answers(noise, 60, random) == "yes").mean().max() <= 0.06
    assert (simulation.paired_answers(noise, 0, 40, random) != "unclear").mean() <= 0.1
    assert set(simulation.chance_answers(signal, 5, random)["beats_chance"]) == {"yes"}
    assert set(simulation.chance_answers(signal, 5, random, True)["below_chance"]) == {"yes"}
