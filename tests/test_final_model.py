"""The saved model's threshold, its card's intervals, its flag for unusual cases, and blends."""

import sys

import numpy as np
import pytest
from scipy.special import expit
from sklearn.decomposition import PCA
from support import ROOT

from dentflow.evaluation.operating_point import operating_point
from dentflow.evaluation.summary import Evaluation
from dentflow.model.novelty import Novelty, usual_limit
from dentflow.targets.binary import Binary
from dentflow.targets.blend import blend, fit_blend

sys.path.append(str(ROOT / "benchmarks"))
import interval_coverage as simulation
from simulated import Scenario, cross_validated


def test_a_target_sensitivity_is_reached_on_new_patients():
    random, labels, reached = np.random.default_rng(0), np.arange(40) % 2, []
    for _ in range(300):
        risk = random.random(40) * np.where(labels, 1, 0.01)
        reached.append(1 - Binary(["a", "b"]).final_threshold(np.c_[1 - risk, risk], labels, 0.9))
    assert 0.9 <= np.mean(reached) < 0.95


def test_the_cards_intervals_hold_for_the_saved_model():
    results = simulation.card_coverage(Scenario(100, 1.5), True, None, 50, np.random.default_rng(0))
    assert np.mean([result.held for result in results.values()]) >= 0.9
    assert max(result.width for result in results.values()) < 1.5


def test_a_model_without_features_promises_nothing_and_several_classes_have_no_threshold():
    random, binary, several = (
        np.random.default_rng(0),
        Scenario(60, 0),
        Scenario(60, 1, simulation.THREE),
    )
    flat = cross_validated(binary.target, binary.cohort(random)).assign(p_c0=0.6, p_c1=0.4)
    point = operating_point(Evaluation(binary.target, 100), flat, 60)
    assert (point.sensitivity["low"], point.specificity["high"]) == (0, 1)
    rows = cross_validated(several.target, several.cohort(random))
    assert operating_point(Evaluation(several.target, 100), rows, 60) is None


@pytest.mark.parametrize("patients", [10, 40, 98, 99, 500])
def test_one_in_a_hundred_exceeds_the_limit_even_with_a_heavy_tail(patients):
    random = np.random.default_rng(0)
    limits = np.array([usual_limit(1 + random.pareto(3, patients), patients) for _ in range(1500)])
    assert 0.005 < np.mean(limits**-3) < 0.0115


@pytest.mark.parametrize(
    "scenario", [Scenario(40, 1, features=60), Scenario(60, 1, images=4)], ids=str
)
def test_few_ordinary_cases_are_flagged_and_most_shifted_ones(scenario):
    ordinary, shifted = simulation.flagged_shares(scenario, False, 25, np.random.default_rng(0))
    assert ordinary <= 0.01 and shifted > 0.9


def test_the_limit_rises_for_unseen_cases_that_spread_further_and_is_stored(tmp_path):
    random = np.random.default_rng(0)
    train, unseen, new = (random.normal(size=(600, 5)) * spread for spread in (1, 2, 2))
    novelty = Novelty.fit(train, patients=np.arange(600))
    novelty.covering(unseen, patients=np.arange(600)).save(tmp_path / "novelty.safetensors")
    assert np.mean(novelty.scores(new) > 1) > 0.3
    assert np.mean(Novelty.load(tmp_path / "novelty.safetensors").scores(new) > 1) < 0.025


def test_a_blend_finds_the_true_weights_and_leaves_one_model_as_it_is():
    random = np.random.default_rng(0)
    strong, weak, noise = (np.c_[np.zeros(5000), random.normal(size=5000)] for _ in range(3))
    labels = (random.random(5000) < expit(1.5 * strong + 0.5 * weak - 1)[:, 1]).astype(int)
    assert fit_blend([strong, weak, noise], labels) == pytest.approx([0.75, 0.25, 0], abs=0.03)
    assert blend([strong], fit_blend([strong], labels)) == pytest.approx(strong)


@pytest.mark.parametrize("shape", [(80, 200), (200, 30)])
def test_novelty_has_the_axes_of_a_pca_on_wide_and_tall_tables(shape):
    cases = np.random.default_rng(0).normal(size=shape) * np.linspace(1, 3, shape[1])
    novelty = Novelty.fit(cases, patients=np.arange(len(cases)))
    theirs = PCA(len(novelty.variances), svd_solver="full").fit(cases)
    assert novelty.variances == pytest.approx(theirs.explained_variance_)
    assert np.abs(novelty.components.T) == pytest.approx(np.abs(theirs.components_), abs=1e-7)
    left_over = cases.var(axis=0, ddof=1).sum() - theirs.explained_variance_.sum()
    assert novelty.rest * (shape[1] - theirs.n_components_) == pytest.approx(left_over, rel=0.01)


def test_novelty_is_fitted_where_one_patient_has_nearly_all_cases():
    cases = np.random.default_rng(0).normal(size=(60, 80))
    novelty = Novelty.fit(cases, patients=[0] * 57 + [1, 2, 3])
    assert np.isfinite(novelty.scores(cases)).all()
