"""From an export to a report, and to calls on new radiographs."""

import shutil

import exports
import numpy as np
import pytest
import yaml
from browser import view
from PIL import Image
from project import Project, small_benchmark
from support import assert_same_probabilities

from dentflow.commands.check import check_config
from dentflow.commands.clean import clean
from dentflow.commands.init import init_project
from dentflow.commands.predict import predict
from dentflow.common.errors import InputError
from dentflow.model.model import Model
from dentflow.phantoms.teeth import SENSORS, draw_tooth, expose
from dentflow.pipeline.load import load_config

TEETH = ["Healthy", "Crowned", "Root Canal", "Caries"]
CLASSES = {"treated": ["Crowned", "Root Canal"], "sound": ["Healthy"]}


def write_rows_of_teeth(folder, patients):
    (folder / "images").mkdir(parents=True)
    boxes = {}
    for patient in patients:
        random = np.random.default_rng(patient)
        labels = random.permutation(TEETH).tolist()
        teeth = [draw_tooth(each, random.uniform(-1, 1, 4), random, (64, 48))[0] for each in labels]
        name = f"P{patient}_2020.png"
        Image.fromarray(expose(np.hstack(teeth), SENSORS["North"], random)).save(
            folder / "images" / name
        )
        boxes[name] = [(label, 48 * place + 4, 6, 40, 52) for place, label in enumerate(labels)]
    return boxes


@pytest.fixture(scope="module")
def project(tmp_path_factory, tiny_weights):
    folder = tmp_path_factory.mktemp("annotated")
    export = exports.yolo(folder / "export", write_rows_of_teeth(folder / "export", range(20)))
    init_project(folder / "study", None, "^([^_]+)_", annotations=export)
    config = yaml.safe_load((folder / "study" / "study.yaml").read_text())
    config["cohorts"]["teeth"] |= {"classes": CLASSES, "find_copies": False}
    config["studies"] = {"s": small_benchmark(tiny_weights) | {"cohort": "teeth"}}
    boxes = write_rows_of_teeth(folder / "away", [3, 200, 201, 202])
    away = {"annotations": str(exports.yolo(folder / "away", boxes)), "patient_pattern": "^P(.+)_"}
    config["cohorts"]["away"], config["studies"]["s"]["external"] = away, ["away"]
    project = Project(folder / "study", config)
    project.run_here()
    return project


@pytest.fixture
def new(tmp_path):
    return tmp_path / "new", write_rows_of_teeth(tmp_path / "new", range(100, 106))


def test_an_external_export_gets_the_same_classes_and_loses_a_radiograph_that_was_seen(project):
    rows = project.table("s/predictions").query("protocol == 'external'")
    assert rows["label"].value_counts().to_dict() == {"treated": 6, "sound": 3}
    assert set(project.table("s/external_cases").query("left_out == 'copy'")["patient_id"]) == {"3"}


def test_check_draws_the_boxes_and_the_report_counts_what_was_left_out(project):
    said = check_config(load_config(project.write_config()), 1)
    preview = said.partition("their names in ")[2].splitlines()[0]
    assert "60 cases, 20 patients" in said and np.ptp(Image.open(preview), axis=2).max() > 100
    text = view(project.output / "s" / "report.html")
    assert (
        "Listed: 80 cases" in text and "Left out: 20" in text and "Listed and included" not in text
    )
    assert "cut from 20 radiographs" in text and "treated (Crowned, Root Canal)" in text


def test_init_does_not_assume_that_each_radiograph_is_another_patients(project, tmp_path):
    said = init_project(tmp_path, None, None, annotations=project.folder.with_name("export"))
    assert "80 boxes of 4 classes" in " ".join(said)
    with pytest.raises(InputError, match="nothing tells whose"):
        check_config(load_config(tmp_path / "study.yaml"), 1)


def test_the_training_export_gives_the_workflows_calls_but_no_validation(project, tmp_path):
    stored = project.table("s/predictions").query("headline and fold == '0'")
    (model,) = project.output.glob("s/networks/*/internal/0/seed-0")
    rows = predict(model, [project.folder.with_name("export")], tmp_path, explain=False)
    assert_same_probabilities(rows[rows["sample_id"].isin(stored["sample_id"])], stored)
    assert "This is no validation" in (tmp_path / "index.html").read_text()
    assert not (tmp_path / "metrics.csv").exists()


def test_new_radiographs_are_validated_and_drawn_with_their_calls(project, new, tmp_path):
    rows = predict(project.output / "s" / "model", [exports.coco(*new)], tmp_path / "out")
    assert rows["label"].value_counts().to_dict() == {"treated": 12, "sound": 6}
    assert set(rows["patient_id"]) == {f"P{number}" for number in range(100, 106)}
    assert set(rows["box_width"]) == {40} and not rows["seen_in_training"].any()
    assert len(list((tmp_path / "out" / "radiographs").iterdir())) == 6
    text = view(tmp_path / "out" / "index.html")
    assert "External validation" in text and "3 boxes, each with its call" in text


def test_a_detectors_boxes_need_no_labels_and_a_training_radiograph_is_known(project, new):
    folder, boxes = new
    seen = project.folder.with_name("export") / "images" / "P3_2020.png"
    Image.open(seen).save(folder / "images" / "again.jpg", quality=90)
    boxes = {name: [("tooth", 20, 5, 60, 50)] for name in [*boxes, "again.jpg"]}
    model = Model(project.output / "s" / "model")
    rows = model.predict(exports.voc(folder, boxes)).set_index("sample_id")
    assert "label" not in rows and list(rows.index[rows["seen_in_training"]]) == [
        "images/again.jpg#1"
    ]
    listed = model.predict(exports.manifest(folder, boxes), labels=False)
    assert sorted(listed["p_sound"]) == pytest.approx(sorted(rows["p_sound"]), abs=1e-4)


def test_class_folders_are_labels_if_they_are_all_the_models(project, new, tmp_path):
    folder, model = new[0] / "images", Model(project.output / "s" / "model")
    for image, name in zip(sorted(folder.iterdir()), ["crowned", "Sound"] * 3, strict=True):
        (folder / "test" / name).mkdir(parents=True, exist_ok=True)
        image.rename(folder / "test" / name / image.name)
    rows = predict(model.folder, [folder], tmp_path / "out", explain=False)
    assert rows["label"].tolist() == ["sound"] * 3 + ["treated"] * 3
    assert (tmp_path / "out" / "metrics.csv").exists()
    shutil.move(folder / "test" / "Sound", folder / "Monday")
    assert "label" not in model.predict(folder)


def test_a_changed_label_file_is_noticed_and_clean_drops_only_its_old_crops(project, tmp_path):
    assert not project.due()
    labels = project.folder.with_name("export") / "labels" / "P0_2020.txt"
    labels.write_text(labels.read_text().replace(" 0.500000 ", " 0.450000 "))
    assert project.due()["train"] == 2
    crops = project.output / "cohorts" / "teeth" / "crops"
    before = set(crops.glob("*.tif"))
    (project.output / "_jobs" / "plans").rename(tmp_path / "plans")
    clean(load_config(project.write_config()), 1)
    assert (len(before), len(list(crops.glob("*.tif")))) == (63, 60)
    assert not project.due()["ingest"]
