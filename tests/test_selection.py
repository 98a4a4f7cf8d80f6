import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from scipy.special import entr, logit
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from dentflow.selection import BootstrapSelector
from dentflow.selection.lasso import PATH_LENGTH, cross_validated_lasso, descend, lambda_path
from dentflow.selection.redundancy import dense_ranks, drop_redundant
from dentflow.selection.stability import intraclass_correlation, nogueira_index
from dentflow.selection.stages import Resamples
from dentflow.selection.stepwise import _least_entropy_gain, stepwise_aic

seeds = st.integers(0, 10_000)


def planted(seed, rows=150, columns=20, strength=1.0):
    """Correlated features, of which the first three carry the outcome."""
    random = np.random.default_rng(seed)
    cases = random.normal(size=(rows, columns)) + 0.5 * random.normal(size=(rows, 1))
    score = strength * cases[:, :3] @ [1, -1, 1] + random.logistic(size=rows)
    return cases, (score > 0).astype(float)


def copies_of(seed, rows):
    return np.bincount(np.random.default_rng(seed).integers(rows, size=rows), minlength=rows)


def rows_first(cases):
    return np.ascontiguousarray(cases.T)


def sklearn_lasso(cases, outcome, penalty):
    model = LogisticRegression(
        C=1 / (penalty * len(outcome)), l1_ratio=1, solver="saga", tol=1e-9, max_iter=50_000
    )
    return model.fit(cases, outcome)


@parametrize_with_checks([BootstrapSelector(n_bootstraps=5)])
@pytest.mark.filterwarnings("ignore:No features were selected")
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("penalty", [0.1, 0.03, 0.003])
def test_lasso_coefficients_are_scikit_learns(penalty):
    (cases, outcome), copies = planted(0), copies_of(0, 150)
    ours, logits = np.zeros(20), np.zeros(150)
    problem = rows_first(cases), outcome, copies / 150, np.full(20, penalty)
    descend(*problem, ours, logits, 1e-14, np.full(20, np.inf), np.sqrt(copies @ cases**2 / 150))
    theirs = sklearn_lasso(cases.repeat(copies, axis=0), outcome.repeat(copies), penalty)
    assert ours == pytest.approx(theirs.coef_[0], abs=1e-5)
    assert logits == pytest.approx(theirs.decision_function(cases), abs=1e-4)


def test_the_chosen_lambda_is_that_of_a_plain_cross_validation():
    cases, outcome = planted(1, 80, 8)
    copies, folds = copies_of(1, 80), np.arange(80) % 3
    drawn, truth, fold = (part.repeat(copies, axis=0) for part in (cases, outcome, folds))
    standardised = StandardScaler().fit_transform(drawn)
    path = lambda_path(rows_first(standardised), truth, np.ones(80))[:40]

    def deviance(penalty):
        p = np.empty(80)
        for held in (fold == k for k in range(3)):
            scaled = StandardScaler().fit(drawn[~held]).transform(drawn)
            p[held] = sklearn_lasso(scaled[~held], truth[~held], penalty).predict_proba(
                scaled[held]
            )[:, 1]
        return log_loss(truth, p)

    best = min(path, key=deviance)
    ours = cross_validated_lasso(rows_first(cases), outcome, copies * 1.0, folds, PATH_LENGTH)
    assert path[-1] < best < path[0]
    assert ours == pytest.approx(sklearn_lasso(standardised, truth, best).coef_[0], abs=1e-3)


@given(seeds)
def test_the_filter_equals_spearman_on_the_repeated_rows(seed):
    cases, outcome = planted(seed, 40, 6)
    cases = np.c_[cases, cases[:, :4] + np.random.default_rng(seed).normal(0, 0.6, (40, 4))].round(
        1
    )
    copies = copies_of(seed, 40)
    rho = np.abs(spearmanr(np.c_[cases, outcome].repeat(copies, axis=0)).statistic)
    expected = []
    for feature in np.argsort(-rho[-1, :-1].round(12), kind="stable"):
        if all(rho[feature, kept] <= 0.8 for kept in expected):
            expected.append(feature)
    assert drop_redundant(dense_ranks(cases.T), outcome, copies * 1.0, 0.8).tolist() == expected


def statsmodels_stepwise(cases, outcome):
    def aic(chosen):
        return (
            sm.Logit(outcome, np.c_[np.ones(len(cases)), cases[:, sorted(chosen)]]).fit(disp=0).aic
        )

    current = set(range(cases.shape[1]))
    while True:
        best = min((current ^ {feature} for feature in range(cases.shape[1])), key=aic)
        if aic(best) >= aic(current):
            return sorted(current)
        current = best


@pytest.mark.parametrize("seed", range(12))
def test_stepwise_sets_are_those_of_a_statsmodels_loop(seed):
    (cases, outcome), copies = planted(seed, 150, 14, 0.6), copies_of(seed, 150)
    cases[:, 7:] += cases[:, :7] + cases[:, 1:8]  # so that dropped features can come back
    ours = stepwise_aic(rows_first(cases), outcome, copies * 1.0)
    theirs = statsmodels_stepwise(cases.repeat(copies, axis=0), outcome.repeat(copies))
    assert np.flatnonzero(ours).tolist() == theirs


@given(st.floats(1e-6, 1 - 1e-6), st.floats(0, 1))
def test_the_bound_that_rules_out_moves_never_exceeds_the_entropy(p, q):
    variance = p * (1 - p)
    bound = _least_entropy_gain(*np.array([[p], [logit(p)], [variance], [(q - p) / variance]]))
    assert bound <= entr([q, 1 - q]).sum() - entr([p, 1 - p]).sum() + 1e-12


def test_copies_of_a_patient_share_a_fold():
    cases, outcome = planted(0)
    patients = np.arange(150) // 3
    copies, folds = Resamples(cases, outcome, patients, 0).draw(1, 0, 10)
    assert (np.ptp(copies.reshape(50, 3), axis=1) == 0).all() and copies.max() > 1
    assert (np.ptp(folds.reshape(50, 3), axis=1) == 0).all() and len(set(folds)) == 10


def test_planted_features_are_recovered_whatever_the_number_of_threads():
    cases, outcome = planted(0, 279, 206, 1.2)
    one, two, other = (
        BootstrapSelector(40, *own).fit(cases, outcome) for own in ((1, 0), (2, 0), (1, 1))
    )
    assert one.support_[:3].all() and one.support_.sum() < 15
    assert one.sets_ == two.sets_ and np.array_equal(one.lasso_frequency_, two.lasso_frequency_)
    assert not np.array_equal(one.lasso_frequency_, other.lasso_frequency_)


def test_separation_collinearity_and_more_features_than_patients():
    cases, _ = planted(0, 30, 300)
    outcome = cases[:, 0] > 0
    cases[:, 0] += 2 * outcome
    cases[:, 1], cases[:, 2] = 3 * cases[:, 0], 7
    with warnings.catch_warnings(action="error"):
        assert BootstrapSelector(30).fit(cases, outcome).get_support(indices=True).tolist() == [0]
        twins = stepwise_aic(rows_first(cases[:, :40]), outcome * 1.0, np.ones(30))
    assert twins.sum() == twins[:2].sum() == 1


def test_it_works_in_an_imbalanced_learn_pipeline():
    pipeline = make_pipeline(BootstrapSelector(20), SMOTE(random_state=0), LogisticRegression())
    assert cross_val_score(pipeline, *planted(0), cv=3, scoring="roc_auc").mean() > 0.7


@pytest.mark.parametrize("name", ["Head-Neck-Radiomics-HN1", "Song2020", "WORC-Lipo", "WORC-Liver"])
def test_the_short_path_chooses_as_the_full_one(real_data, name):
    table = pd.read_csv(real_data / "feature-tables" / f"{name}.csv.gz", index_col="ID")
    resamples = Resamples(
        table.drop(columns="Target").to_numpy(), table["Target"].to_numpy(), table.index, 0
    )
    same = [
        np.array_equal(*(resamples.lasso(n, 0.8, 10, *p) for p in ((), (PATH_LENGTH,))))
        for n in range(50)
    ]
    assert np.mean(same) >= 0.98


def test_the_icc_of_shrout_and_fleiss_example():
    ratings = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    assert intraclass_correlation(np.array(ratings, float)) == pytest.approx(0.29, abs=0.005)


def test_nogueiras_index():
    assert nogueira_index([["a", "b"]] * 3, 10) == 1
    # Two features at a share of a half: 1 - (2 * 2 * 0.25 / 10) / (0.2 * 0.8)
    assert nogueira_index([["a", "b"], ["a", "c"]], 10) == pytest.approx(0.375)
    assert np.isnan(nogueira_index([[], []], 10))
