"""One run with a study of each target, from `check` to `predict`."""

import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from project import SMALL_SIGNATURE, Project, small_benchmark
from sklearn import metrics as reference

import dentflow
from dentflow.commands.check import check_config
from dentflow.commands.predict import predict
from dentflow.pipeline.load import load_config

ORDER = ["sound", "mild", "moderate", "severe"]  # unlike their order by name
TARGETS = {
    "size": {"kind": "continuous", "unit": "mm"},
    "grade": {"kind": "ordinal", "order": ORDER},
    "finds": {"kind": "multilabel", "separator": "|"},
}


def write_discs(folder, name, count, seed):
    """Discs of many sizes, some with a hole and some on stripes; as images and as a table."""
    random, (down, across) = np.random.default_rng(seed), np.indices((48, 48)) - 24
    radius, pixel = random.permutation(np.linspace(8, 22, count)), random.uniform(0.2, 0.3, count)
    hole, stripes = np.arange(count) % 2, np.arange(count) // 2 % 2
    files, distance = [f"{name}{number}.png" for number in range(count)], np.hypot(down, across)
    for file, size, has_hole, has_stripes in zip(files, radius, hole, stripes, strict=True):
        picture = 120 * ((distance < size) & (distance >= 5 * has_hole)) + 40 * has_stripes * (
            down // 4 % 2
        )
        noisy = picture + random.uniform(0, 40, picture.shape)
        Image.fromarray(noisy.astype(np.uint8)).save(folder / file)
    table = pd.DataFrame({"patient_id": files, "pixel": pixel, "center": random.choice(2, count)})
    table = table.assign(
        size=(2 * radius * pixel).round(2),
        grade=np.array(ORDER)[np.searchsorted([11.5, 15, 18.5], radius)],
        finds=[
            " | ".join(["stripes"] * s + ["hole"] * h) for h, s in zip(hole, stripes, strict=True)
        ],
    )
    for label in TARGETS:
        table[f"read_{label}"] = table[label].where(
            np.arange(count) % 4 > 0, table[label].shift(-1)
        )
    table.assign(image=files).to_csv(folder / f"{name}-images.csv", index=False)
    seen = np.c_[radius / 4, 3 * hole, 3 * stripes] + random.normal(0, [0.3, 1, 1], (count, 3))
    table[["f1", "f2", "f3"]] = seen
    table.to_csv(folder / f"{name}-table.csv", index=False)


@pytest.fixture(scope="module")
def project(tmp_path_factory, tiny_weights):
    folder = tmp_path_factory.mktemp("targets")
    write_discs(folder, "old", 48, 0)
    write_discs(folder, "new", 12, 1)
    cohorts, studies = {}, {}
    auto = {"kind": "auto", "bootstraps": 100, "protocols": ["holdout"], "holdout_fraction": 0.4}
    network = small_benchmark(tiny_weights)
    for label, target in TARGETS.items():
        roles = {"columns": {"label": label}, "ignore": [name for name in TARGETS if name != label]}
        roles["ignore"] += [f"read_{name}" for name in TARGETS if name != label]
        roles["readers"] = [f"read_{label}"]
        cohorts[f"{label}_new"] = roles | {"manifest": "new-images.csv", "find_copies": False}
        cohorts[f"{label}_images"] = roles | {"manifest": "old-images.csv", "find_copies": False}
        cohorts[f"{label}_table"] = roles | {"table": "old-table.csv"}
        studies[f"{label}_images"] = network | {"target": target, "cohort": f"{label}_images"}
        studies[f"{label}_images"]["external"] = [f"{label}_new"]
        studies[f"{label}_table"] = auto | {"target": target, "cohort": f"{label}_table"}
    studies["size_table"]["protocols"] = ["cross_center"]
    studies["signature"] = SMALL_SIGNATURE | {"cohort": "grade_table"}
    project = Project(folder, {"cohorts": cohorts, "studies": studies})
    project.run_here()
    return project


def headline_score(label, rows):
    """By scikit-learn."""
    if label == "size":
        return "mae", reference.mean_absolute_error(rows["label"], rows["predicted"])
    if label == "grade":
        sides, options = (rows["label"], rows["predicted"]), {"weights": "quadratic"}
        return "weighted_kappa", reference.cohen_kappa_score(*sides, labels=ORDER, **options)
    truth = np.column_stack([rows["label"].str.contains(name) for name in ("hole", "stripes")])
    return "auc", reference.roc_auc_score(truth, rows[["p_hole", "p_stripes"]])


@pytest.mark.parametrize("source", ["images", "table"])
@pytest.mark.parametrize("label", TARGETS)
def test_a_study_learns_and_its_model_is_validated_on_new_cases(project, tmp_path, label, source):
    folder = project.output / f"{label}_{source}"
    results = dentflow.load_results(folder)
    verdict = results.verdicts.query("question == 'beats_chance'").iloc[0]
    metric, expected = headline_score(
        label, results.predictions.query("headline and protocol != 'external'")
    )
    assert (verdict["metric"], verdict["estimate"]) == (metric, pytest.approx(expected))
    assert verdict["answer"] == "yes" and "beats_plain" in set(results.verdicts["question"])

    new = project.folder / f"new-{source}.csv"
    rows = predict(folder / "model", [new], tmp_path)
    scores = pd.read_csv(tmp_path / "metrics.csv", keep_default_na=False)
    estimate = float(scores.set_index(["metric", "class"]).loc[(metric, ""), "estimate"])
    assert estimate == pytest.approx(headline_score(label, rows)[1])
    assert estimate < 1.5 if label == "size" else estimate > 0.6
    if source == "images":
        in_study = results.verdicts.query("question == 'beats_chance' and protocol == 'external'")
        assert in_study["estimate"].item() == pytest.approx(estimate)
    unlabelled = pd.read_csv(new).drop(columns=label)
    if source == "table":
        again = dentflow.load_model(folder / "model").predict(unlabelled)
        assert "label" not in again and again["predicted"].tolist() == rows["predicted"].tolist()


@pytest.mark.parametrize("label", ["size", "grade"])
def test_a_reader_is_scored_like_the_model(project, label):
    table = pd.read_csv(project.folder / "old-images.csv")
    calls = pd.DataFrame({"label": table[label], "predicted": table[f"read_{label}"]})
    metric, expected = headline_score(label, calls)
    scores = project.table(f"{label}_images/readers").set_index(["protocol", "metric"])
    assert scores["of_reader"]["internal", metric] == pytest.approx(expected)


def test_a_page_on_numbers_says_nothing_of_classes(project):
    for name in ("size_images", "size_table"):
        folder = project.output / name
        page = re.sub(
            r"(?s)<style.*?</style>|<script>.*?</script>|<[^>]*>",
            " ",
            (folder / "report.html").read_text(),
        )
        text = page + (folder / "model" / "card.md").read_text()
        assert not re.findall(r"AUC|robabilit|ogistic|\bclass(?:es)?\b|F1|entropy", text)
        assert "Bland–Altman" in page and (folder / "paper/figures/agreement.pdf").exists()
        rows = project.table(f"{name}/predictions")
        assert rows["predicted"].between(rows["predicted_low"], rows["predicted_high"]).all()
        pooled = project.table(f"{name}/metrics").query("headline and scope == 'pooled'")
        assert set(pooled.loc[pooled["low"].isna(), "metric"]) == {"interval_width"}


def test_check_describes_each_target(project):
    said = check_config(load_config(project.write_config()), 1)
    assert "24 “hole”, 24 “stripes” and 12 “no finding”" in said
    assert re.search(r"continuous target: values from [\d.]+ mm to", said)
    assert re.search("ordinal target: .*sound.*mild.*moderate.*severe", said)


def test_a_signature_selects_for_each_of_several_classes(project):
    chosen = project.table("signature/selection").query("protocol == 'final' and selected")
    assert "f1" in set(chosen["feature"]) and project.answer("beats_chance", "signature") == "yes"
    methods = (project.output / "signature/paper/methods.txt").read_text()
    assert "for each class against the rest" in methods
