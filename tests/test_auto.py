"""The learners and the weighing behind `auto`, against independent references."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, ndtr
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from support import TINY_SIZE, folds_from

from dentflow.arms.features import Features
from dentflow.arms.plain import PlainArm
from dentflow.arms.saved import SavedModel
from dentflow.arms.stack import Stack
from dentflow.arms.weighing import weigh
from dentflow.classifiers import ridge
from dentflow.classifiers.cross_fitted import balanced_weights, contrast
from dentflow.classifiers.penalised import fit_logistic
from dentflow.classifiers.ranks import RankedPreparation
from dentflow.classifiers.ridge import fit_ridge
from dentflow.cnn import finetune
from dentflow.cnn.device import choose_device
from dentflow.cnn.pool import Pooler
from dentflow.cnn.pooling import evidence, pooled
from dentflow.cnn.settings import FineTuning
from dentflow.cnn.tapped import Tapped
from dentflow.cnn.train import Examples
from dentflow.cnn.vectors import Vectors
from dentflow.common.files import content_hash
from dentflow.images.store import PixelStore, content_key
from dentflow.splits.fold import Fold
from dentflow.targets.multiclass import Multiclass

DEVICE = choose_device()


@pytest.mark.parametrize(("columns", "classes"), [(5, 2), (80, 3)])
def test_the_ridges_held_out_scores_are_those_of_refits_without_each_patient(columns, classes):
    random = np.random.default_rng(0)
    patients = random.integers(20, size=50)
    labels = np.r_[np.arange(classes), random.integers(classes, size=50 - classes)]
    features = random.normal(size=(50, columns)) * random.uniform(1, 9, columns) + labels[:, None]
    fitted = ridge.fit_ridge(features, labels, patients)
    variance = features.var(axis=0)
    scaled = features / np.sqrt(columns * (variance + 0.01 * np.median(variance)))
    targets, weights = classes * np.eye(classes)[labels], balanced_weights(labels)

    def refit(rows):
        model = Ridge(fitted.tuned["ridge penalty"]).fit(scaled[rows], targets[rows], weights[rows])
        return contrast(model.predict(scaled))

    assert fitted.model.logits(features) == pytest.approx(refit(patients >= 0))
    for patient in set(patients):
        own = patients == patient
        assert fitted.held_out[own] == pytest.approx(refit(~own)[own])


def test_a_large_cohorts_ridge_takes_whole_patients_and_all_of_a_rare_class(monkeypatch):
    monkeypatch.setattr(ridge, "MOST_CASES", 30)
    patients, labels = np.arange(200) // 2, (np.arange(200) < 8).astype(int)
    features = np.random.default_rng(0).normal(size=(200, 40))
    fitted = ridge.fit_ridge(features, labels, patients)
    unseen = np.isclose(fitted.held_out, fitted.model.logits(features)).all(axis=1)
    assert (~unseen).sum() == 30 and not unseen[:8].any() and (unseen[::2] == unseen[1::2]).all()


@pytest.mark.parametrize(("lasso", "columns"), [(False, 20), (False, 200), (True, 20)])
def test_the_tuned_regression_is_scikit_learns_at_the_penalty_that_it_chose(lasso, columns):
    features = np.random.default_rng(0).normal(size=(150, columns))
    labels = (features[:, :3].sum(axis=1) + features[::-1, 5] > 1).astype(int)
    fitted = fit_logistic(features, labels, np.arange(150) % 5, lasso)
    (strength,) = fitted.tuned.values()
    options = {"l1_ratio": 1, "solver": "saga"} if lasso else {}
    theirs = LogisticRegression(C=strength, class_weight="balanced", max_iter=5000, **options)
    expected = theirs.fit(features, labels).predict_proba(features)[:, 1]
    assert expit(fitted.model.logits(features)[:, 1]) == pytest.approx(expected, abs=0.01)


@given(st.lists(st.integers(-5, 50), min_size=3, max_size=40).filter(lambda v: len(set(v)) > 1))
def test_gaussian_scores_follow_the_ranks_whatever_the_scale(values):
    table = pd.DataFrame({"plain": values, "skewed": np.exp(np.array(values) / 5)})
    scores = RankedPreparation.fit(table)(table)
    expected = (rankdata(values) - 0.5) / len(values)
    assert ndtr(scores) == pytest.approx(np.c_[expected, expected], abs=1 / len(values))


@given(st.lists(st.integers(1, 9), min_size=4, max_size=4), st.integers(0, 99))
def test_an_evidence_map_adds_up_to_the_linear_score(sides, seed):
    torch.manual_seed(seed)
    maps = [torch.randn(2, 3, *sides[:2]), torch.randn(2, 5, *sides[2:])]
    features = torch.cat([block for each in maps for block in pooled(each)], dim=1)
    weights, centre = torch.randn(32, 3), torch.randn(32)
    total = evidence(maps, weights, centre).sum(dim=(2, 3))
    assert total.numpy() == pytest.approx(((features - centre) @ weights).numpy(), abs=1e-3)


@pytest.mark.parametrize("good", ["early", "late"])
def test_the_weight_goes_to_the_part_that_knows_something(good):
    random, labels = np.random.default_rng(0), np.arange(1000) % 2
    parts = {
        name: np.c_[0 * labels, random.normal(size=1000) + (name == good) * (2 * labels - 1)]
        for name in ("early", "noise", "late")
    }
    parts["late"][200:] = np.nan
    weighing, logits = weigh(parts, labels, np.log([0.5, 0.5]), 0.4, "early")
    assert weighing.shares(parts)[good] > 0.85 and np.isfinite(logits).all()


def cohort_of(patients, signal, seed=0):
    """Each patient has three nearly equal cases, so a leak between folds would show."""
    random, names = np.random.default_rng(seed), [f"s{n:03d}" for n in range(3 * patients)]
    labels = (np.arange(patients) % 2).repeat(3)

    def values(count):
        own = random.normal(size=(patients, count)).repeat(3, axis=0)
        own[:, 0] += signal * labels
        return own + random.normal(0, 0.05, own.shape)

    columns = pd.DataFrame(values(12), names).add_prefix("f").mask(lambda table: table < -2)
    columns["clinical_age"] = values(1)[:, 0]
    columns["clinical_site"] = random.choice(["a", "b"], len(names))
    groups = (np.arange(len(names)) // 3).astype(str)
    table = pd.DataFrame({"label": labels, "group": groups, "key": names}, names)
    return table, Features(columns, vectors={"frozen": Vectors(names, values(60), [20, 40])})


def test_noise_that_patients_share_stays_at_chance_and_is_not_trusted():
    table, features = cohort_of(120, 0)  # `replace` drops what the last fold's arms shared
    for arm in (Stack(parts=["frozen", "radiomics", "clinical"]), PlainArm()):
        rows = pd.concat(
            arm.predict(arm.fit(replace(features), fold), features, fold.test.index)
            for fold in folds_from(table, 2)
        )
        assert roc_auc_score(table.loc[rows["sample_id"], "label"], rows["p_yes"]) < 0.62
        assert rows["p_yes"].std() < 0.15


def test_a_network_that_learned_its_training_patients_by_heart_is_not_trusted():
    table, features = cohort_of(200, 0)
    fold, values = folds_from(table, 2, validation=True)[0], features.vectors["frozen"].values
    by_heart = (4 * table["label"] - 2).where(table.index.isin(fold.train.index), 0)
    network = Vectors(list(table.index), values + by_heart.to_numpy()[:, None], [60])
    features.vectors["network"], arm = network, Stack(parts=["frozen", "network"])
    rows = arm.predict(arm.fit(features, fold), features, fold.test.index)
    assert rows["p_yes"].std() < 0.1


def test_a_blend_beats_its_parts_ignores_test_values_and_is_explained_exactly(tmp_path):
    table, features = cohort_of(200, 1.2)
    fold, parts = folds_from(table, 2)[0], ["frozen", "radiomics", "clinical"]
    tested, truth = fold.test.index, table.loc[fold.test.index, "label"]
    arms = [Stack(parts=some) for some in (parts, *([part] for part in parts))]
    fits = [arm.fit(features, fold) for arm in arms]
    whole, *alone = (roc_auc_score(truth, fit.logits(features, tested)[:, 1]) for fit in fits)
    assert whole > max(alone) + 0.02

    logits = fits[0].logits(features, tested)
    shap = arms[0].explain(fits[0], features, tested).groupby("sample_id")
    assert (shap["shap"].sum() + shap["base"].first()).tolist() == pytest.approx(
        np.diff(logits)[:, 0]
    )

    _, spoilt = cohort_of(200, 1.2)
    spoilt.columns.loc[tested, "f0"] = spoilt.vectors["frozen"].values[table.index.isin(tested)] = (
        1e6
    )
    for name, fit in {"clean": fits[0], "spoilt": arms[0].fit(spoilt, fold)}.items():
        arms[0].save(fit, tmp_path / name, SavedModel("auto", "table"))
    assert len({content_hash(path) for path in tmp_path.glob("*/model.json")}) == 1
    _, loaded = Stack.load(tmp_path / "clean", SavedModel.load(tmp_path / "clean"))
    assert loaded.logits(features, tested) == pytest.approx(logits)


def test_two_classes_with_no_positive_are_explained_whichever_is_called():
    table, features = cohort_of(100, 1.2)
    fold = replace(folds_from(table, 2)[0], target=Multiclass(["a", "b"]))
    arm = Stack(parts=["radiomics"])
    fit = arm.fit(features, fold)
    shap = arm.explain(fit, features, fold.test.index).groupby("sample_id")
    log_odds = np.diff(fit.logits(features, fold.test.index))[:, 0]
    assert log_odds.min() < -1 and log_odds.max() > 1 and set(shap["class"].first()) == {"b"}
    assert (shap["shap"].sum() + shap["base"].first()).tolist() == pytest.approx(log_odds)


def test_a_class_of_one_patient_and_a_constant_source_still_give_probabilities():
    table, features = cohort_of(20, 2)
    table.loc[table["group"] == "0", "label"] = 2
    features.columns[["clinical_age", "clinical_site"]] = 40, "a"
    fold = Fold(Multiclass(["a", "b", "c"]), table[:48], table[:0], table[48:][["key"]])
    for arm in (Stack(parts=["frozen", "radiomics", "clinical"]), PlainArm(radiomic=False)):
        rows = arm.predict(arm.fit(features, fold), features, fold.test.index)
        assert rows.filter(regex="^p_").sum(axis=1).tolist() == pytest.approx([1] * 12)


@pytest.fixture(scope="module")
def sided(tmp_path_factory):
    """Stripes that lean to the left or to the right: mirroring one class gives the other."""
    store, random, keys = (
        PixelStore(tmp_path_factory.mktemp("sided"), TINY_SIZE),
        np.random.default_rng(0),
        [],
    )
    down, across = np.indices((TINY_SIZE, TINY_SIZE))
    for number in range(64):
        picture = np.sin((down + across * (-1) ** number) / 2 + random.uniform(0, 6))
        keys.append(content_key(picture := picture + random.normal(0, 0.3, picture.shape)))
        store.add(keys[-1], picture)
    return store, keys


def fine_tuned_scores(pretrained, sided, folder):
    store, keys = sided
    network, settings = Tapped(pretrained, ["layer2"], DEVICE), FineTuning(batch_size=8)
    train = Examples(keys[:48], [0, 1] * 24)
    history = finetune.fine_tune(network, store, train, settings, 0, folder)
    assert history[-1]["train_loss"] < history[0]["train_loss"] / 2
    vectors, _ = Pooler({"network": [network]})(keys, lambda size: store.read(keys))
    known, new = np.split(vectors["network"].values, [48])
    return fit_ridge(known, np.arange(48) % 2, np.arange(48)).model.logits(new)[:, 1]


def test_fine_tuning_tells_left_from_right_and_goes_on_after_a_kill(
    tiny_pretrained, sided, tmp_path, monkeypatch, caplog
):
    expected = fine_tuned_scores(tiny_pretrained, sided, tmp_path)
    assert (expected > 0).tolist() == [False, True] * 8
    save = finetune.Resume.save
    monkeypatch.setattr("dentflow.cnn.resume._GPU_SECONDS_BETWEEN_SAVES", 0)

    def save_and_die(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(finetune.Resume, "save", save_and_die)
        fine_tuned_scores(tiny_pretrained, sided, tmp_path)
    with caplog.at_level("INFO", "dentflow"):
        assert np.array_equal(fine_tuned_scores(tiny_pretrained, sided, tmp_path), expected)
    assert "Resuming after epoch 1" in caplog.text and not list(tmp_path.iterdir())
