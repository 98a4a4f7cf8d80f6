from collections import Counter

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from support import folds_from

from dentflow.arms.features import Features, NetworkOutput
from dentflow.arms.kinds import ARMS
from dentflow.arms.permutation import permutation_aucs, permutation_p, permuted_labels
from dentflow.arms.saved import SavedModel
from dentflow.cnn.described import Described
from dentflow.cnn.network import Network
from dentflow.cnn.pretrained import fetch_backbone
from dentflow.cnn.score import describe_images
from dentflow.cnn.settings import Augmentation, Pretrained, Training
from dentflow.cnn.sources import Bank
from dentflow.cnn.train import Examples, train_network
from dentflow.common.methods import Run
from dentflow.config.cohorts import Radiomics
from dentflow.images.store import PixelStore, content_key
from dentflow.phantoms.teeth import SENSORS, draw_tooth, expose
from dentflow.radiomics.gradcam_masks import cam_mask, mask_features
from dentflow.radiomics.recipe import make_recipe
from dentflow.studies.fusion.jobs import MASK_CLASSES
from dentflow.studies.fusion.study import Fusion, Masks

MASKS, RECIPE = Masks().model_dump(), make_recipe(Radiomics(), {}, MASK_CLASSES)
GRIDS = {
    "xgboost": {"trees": [15], "depth": [2, 4], "learning_rate": [0.3], "min_child_weight": [1]}
}


def fusion_arms(reductions=("kbest",), tta=False):
    settings = {"classifiers": ["xgboost"], "grids": GRIDS, "k_best": 20, "tta": tta}
    study = Fusion(kind="fusion", cohort="c", models=["m"], reductions=reductions, **settings)
    return study.arms(Run("internal", "m", "0", 0), None)


def cohort(folder, findings, size, teeth=1):
    """Phantoms with the given findings, and a table of them. A patient's teeth look alike."""
    store, random, images, lesions = PixelStore(folder, size), np.random.default_rng(0), [], []
    for number, finding in enumerate(findings):
        anatomy = np.random.default_rng(number // teeth).uniform(-1, 1, 4)
        picture, lesion = draw_tooth(finding, anatomy, random, (80, 60))
        images.append(expose(picture, SENSORS["North"], random))
        lesions.append(lesion)
        store.add(content_key(images[-1]), images[-1])
    table = pd.DataFrame(
        {"key": map(content_key, images), "group": np.arange(len(images)) // teeth}
    )
    return store, table.astype(str).rename(index="s{:03d}".format), images, lesions


def trained(network, store, fold, epochs):
    source = Bank(network, store, Augmentation(views=1), store.root / "bank")
    train, validation = (
        Examples(list(p["key"]), list(p["label"])) for p in (fold.train, fold.validation)
    )
    train_network(
        source, fold.target.classes, train, validation, Training(finetune_epochs=epochs), 0
    )
    return source


def test_with_one_random_label_a_patient_every_arm_scores_at_chance(tmp_path, tiny_pretrained):
    store, table, images, _ = cohort(tmp_path, np.repeat(["Healthy", "Crowned"] * 100, 3), 64, 3)
    table["label"] = np.random.default_rng(0).integers(2, size=200).repeat(3)
    parts = []
    for fold in folds_from(table, 3, validation=True):
        source = trained(
            Network.pretrained(tiny_pretrained, "last_block", torch.device("cpu")), store, fold, 2
        )
        described = describe_images(source, list(table["key"]))
        maps = zip(images, described.maps[:, 1], strict=True)
        radiomics = pd.DataFrame(
            [mask_features(*case, MASKS, RECIPE) for case in maps], table.index
        )
        features = Features(networks={"m": NetworkOutput(described, radiomics)})
        parts += [
            arm.predict(arm.fit(features, fold), features, fold.test.index).assign(arm=arm.name)
            for arm in fusion_arms()
        ]
    aucs = {
        arm: roc_auc_score(table.loc[rows["sample_id"], "label"], rows["p_yes"])
        for arm, rows in pd.concat(parts).groupby("arm")
    }
    assert aucs == pytest.approx(
        dict.fromkeys(["blend", "cnn", "embedding", "fusion", "radiomics"], 0.5), abs=0.08
    )


@pytest.mark.parametrize(
    ("name", "size", "times_chance"),
    [
        ("efficientnet_b0.ra_in1k", Fusion.defaults["image_size"], 2),
        ("vit_small_patch14_dinov2.lvd142m", Fusion.defaults["image_size"] // 14 * 14, 5),
    ],
)
def test_masks_find_a_known_lesion_far_more_than_chance(tmp_path, name, size, times_chance):
    store, table, _, lesions = cohort(tmp_path, ["Healthy", "Caries"] * 80, size)
    table["label"] = [0, 1] * 80
    fold = folds_from(table, 4, validation=True)[0]
    weights = fetch_backbone(Pretrained(name, size))
    network = Network(*weights, "last_block", torch.device("cpu"), bfloat16=True)
    tested = table.index.get_indexer(fold.test.index)
    tested = tested[tested % 2 == 1]
    maps = describe_images(trained(network, store, fold, 0), list(table["key"].iloc[tested])).maps[
        :, 1
    ]
    masks = [cam_mask(heat, (80, 60), MASKS)[0] for heat in maps]
    covered = np.mean([mask[lesions[row]].mean() for mask, row in zip(masks, tested, strict=True)])
    assert covered > times_chance * np.mean(masks)


def random_members(table, signal=0.0):
    random = np.random.default_rng(0)
    values = random.normal(size=(len(table), 40)) + signal * table[["label"]].to_numpy()
    described = Described(
        values[:, :2], values, np.zeros((len(table), 2, 4, 4)), values[:, :2], values + 0.1
    )
    radiomics = pd.DataFrame(random.normal(size=(len(table), 5)), table.index).add_prefix(
        "original_"
    )
    radiomics = radiomics.mask(random.random(radiomics.shape) < 0.2).assign(mask_unreliable=0.0)
    return Features(networks={"m": NetworkOutput(described, radiomics)})


def random_table(rows=120):
    names = [f"s{number:03d}" for number in range(rows)]
    return pd.DataFrame({"label": np.arange(rows) % 2, "group": names, "key": names}, names)


def test_test_cases_reach_neither_imputer_nor_reduction_nor_grid_search():
    table = random_table()
    fold = folds_from(table, 3, validation=True)[0]
    arms = [arm for arm in fusion_arms(["kbest", "pca", "none"], tta=True) if arm.kind == "tuned"]
    clean, spoilt = random_members(table, 0.3), random_members(table, 0.3)
    described, radiomics = vars(spoilt.networks["m"]).values()
    tested = table.index.isin(fold.test.index)
    described.embeddings[tested] = described.averaged_embeddings[tested] = 1e6
    radiomics[tested] = -1e6
    assert len(arms) == 16
    for arm in arms:
        first, second = arm.fit(clean, fold), arm.fit(spoilt, fold)
        assert (first.tuned, first.calibration) == (second.tuned, second.calibration)
        assert np.array_equal(*(arm.logits(fit, clean, fold.test.index) for fit in (first, second)))


def test_a_saved_blend_predicts_the_same(tmp_path):
    table = random_table()
    fold, features = folds_from(table, 3, validation=True)[0], random_members(table, 0.3)
    arm = fusion_arms(tta=True)[-1]
    arm.save(fit := arm.fit(features, fold), tmp_path, SavedModel("fusion", "backbone"))
    saved = SavedModel.load(tmp_path)
    loaded, its_fit = ARMS[saved.arm].load(tmp_path, saved)
    expected = arm.predict(fit, features, fold.test.index)
    pd.testing.assert_frame_equal(loaded.predict(its_fit, features, fold.test.index), expected)
    assert 0 < min(fit.weights) < 1


@pytest.mark.parametrize(
    ("hot", "outcome"), [((), "flat"), (np.s_[1:3, 1:3], "ok"), (np.s_[:2], "on_border")]
)
def test_an_unreliable_mask_gives_a_named_outcome_and_no_values(hot, outcome):
    heat, pixels = np.zeros((4, 4)), np.random.default_rng(0).integers(255, size=(60, 40))
    heat[hot] = 1
    row = mask_features(pixels, heat, MASKS, RECIPE)
    assert row["diagnostics_outcome"] == outcome and row["mask_unreliable"] == (outcome != "ok")
    assert len(row) == (2 + 86 if outcome == "ok" else 2)
    assert cam_mask(np.pad([[1.0]], 10), (60, 40), MASKS)[1] == "too_small"


@given(st.lists(st.integers(1, 4), min_size=2, max_size=30), st.integers(0, 999))
def test_permutations_exchange_whole_label_vectors(sizes, seed):
    random = np.random.default_rng(seed)
    groups = random.permutation(np.arange(len(sizes)).repeat(sizes))
    labels = random.integers(3, size=len(groups))

    def vectors(own):
        return Counter(tuple(sorted(own[groups == group])) for group in range(len(sizes)))

    assert vectors(permuted_labels(labels, groups, random)) == vectors(labels)


def test_the_permutation_test_finds_a_signal_and_only_that():
    table, p = random_table(), {}
    for signal in (0, 0.5):
        values = random_members(table, signal).table()
        folds = [(fold, values) for fold in folds_from(table, 3)]
        p[signal] = permutation_p(pd.DataFrame(permutation_aucs(folds, table, range(40), 0)))
    assert p[0] > 0.05 and p[0.5] == 1 / 40
