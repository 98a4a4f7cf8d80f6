"""Annotated radiographs, as tools really export them, against the pixels that were meant."""

import base64
import io
import json
import shutil
from pathlib import Path

import exports
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from dentflow.annotations.runs import decode_runs
from dentflow.annotations.shapes import Shape, place, with_frame
from dentflow.cohort import crops
from dentflow.cohort.ingest import ingest_cohort
from dentflow.common.errors import InputError
from dentflow.common.layout import Uses
from dentflow.config.cohorts import Cohort
from dentflow.images.planes import upright
from dentflow.images.radiograph import read_radiograph
from dentflow.images.store import content_key

BOXES = {
    "P1_a.png": [("caries", 10, 20, 30, 40), ("sound", 100, -5, 30, 25)],
    "P1_b.png": [("sound", 50, 30, 20, 10)],
    "P2_a.png": [],
}
WINDOWS = [np.s_[16:64, 7:43], np.s_[0:22, 98:120], np.s_[29:41, 48:72]]
OUTLINE = [10, 20, 40, 20, 40, 40, 30, 40, 30, 60, 10, 60]
INSIDE = np.zeros((80, 120), bool)
INSIDE[20:60, 10:30] = INSIDE[20:40, 30:40] = True
# INSIDE, as pycocotools encodes it.
PACKED = "di0X1X100000000000000000000000000000000000000\\Od000000000000000000\\W6"


def pixels_of(name):
    return np.random.default_rng(list(name.encode())).integers(4096, size=(80, 120), dtype="u2")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "export" / "images").mkdir(parents=True)
    for name in BOXES:
        Image.fromarray(pixels_of(name)).save(tmp_path / "export" / "images" / name)
    return tmp_path / "export"


def ingest(path, masks=False, **settings):
    source = {"manifest" if path.suffix == ".csv" else "annotations": path}
    settings = settings or {"each_image_is_a_patient": True}
    cohort = Cohort(**source, **{"find_copies": False} | settings)
    cache = next(p for p in [path, *path.parents] if p.name == "export").with_name("cache")
    return ingest_cohort(cohort, path, cache, Uses([32], masks))


def edit_json(path, change):
    change(content := json.loads(path.read_text()))
    return exports.write_json(path, content)


@pytest.mark.parametrize("tool", ["yolo", "coco", "labelme", "voc", "manifest"])
def test_every_format_gives_each_box_with_its_margin_at_native_depth(folder, tool):
    cohort = ingest(getattr(exports, tool)(folder, BOXES))
    wholes = [pixels_of(name) for name, boxes in BOXES.items() for _ in boxes]
    expected = [content_key(whole[window]) for whole, window in zip(wholes, WINDOWS, strict=True)]
    samples = cohort.samples.set_index("key").loc[expected]
    assert samples["label"].tolist() == ["caries", "sound", "sound"] and len(cohort.samples) == 3
    assert pd.factorize(samples["group"])[0].tolist() == [0, 0, 1]
    assert "1 boxes reach over their image's edge, and end there." in cohort.notes
    assert any("1 images have no box" in note for note in cohort.notes) == (tool != "manifest")


def labelme_mask():
    Image.fromarray(INSIDE[20:60, 10:40]).save(png := io.BytesIO(), "PNG")
    mask = base64.b64encode(png.getvalue()).decode()
    return {"shape_type": "mask", "points": [[10, 20], [39, 59]], "mask": mask}


@pytest.mark.parametrize("how", ["yolo", "polygon", "packed", "runs", "labelme", "labelme mask"])
def test_an_outline_is_also_the_mask(folder, how):
    boxes = {"P1_a.png": BOXES["P1_a.png"][:1]}
    if how == "yolo":
        path = exports.yolo(folder, boxes)
        shares = np.reshape(OUTLINE, (-1, 2)) / (120, 80)
        (folder / "labels" / "P1_a.txt").write_text(" ".join(map(str, [0, *shares.ravel()])))
    elif how.startswith("labelme"):
        polygon = {"shape_type": "polygon", "points": np.reshape(OUTLINE, (-1, 2)).tolist()}
        shape, path = labelme_mask() if "mask" in how else polygon, exports.labelme(folder, boxes)
        edit_json(path / "P1_a.json", lambda content: content["shapes"][0].update(shape))
    else:
        runs = np.diff(np.flatnonzero(np.r_[True, np.diff(INSIDE.T.ravel()), True])).tolist()
        outline = {"size": [80, 120], "counts": PACKED if how == "packed" else runs}
        change = {"segmentation": [OUTLINE] if how == "polygon" else outline}
        path = edit_json(exports.coco(folder, boxes), lambda c: c["annotations"][0].update(change))
    (case,) = ingest(path, masks=True).samples.itertuples()
    assert np.array_equal(read_radiograph(case.image), pixels_of("P1_a.png")[WINDOWS[0]])
    assert np.array_equal(read_radiograph(case.mask), INSIDE[WINDOWS[0]])


def test_runs_of_the_wrong_length_are_refused():
    with pytest.raises(InputError, match="does not cover"):
        decode_runs(PACKED, 120, 81)


def test_a_manifests_mask_is_cut_with_its_box_unless_the_box_is_ignored(folder):
    Image.fromarray(INSIDE).save(folder / "mask.png")
    path = exports.manifest(folder, {"P1_a.png": BOXES["P1_a.png"][:1]})
    pd.read_csv(path).assign(mask="mask.png").rename(columns={"x": "left"}).to_csv(
        path, index=False
    )
    settings = {"each_row_is_a_patient": True, "columns": {"x": "left"}}
    (case,) = ingest(path, masks=True, **settings).samples.itertuples()
    assert np.array_equal(read_radiograph(case.mask) > 0, INSIDE[WINDOWS[0]])
    assert ingest(path, ignore=["left"], **settings).samples["width"].item() == 120


def test_a_labelme_file_may_hold_its_image_and_points_are_counted(folder):
    path, image = exports.labelme(folder, BOXES), folder / "images" / "P1_b.png"
    expected = ingest(path).samples["key"]

    def change(content):
        content["imageData"] = base64.b64encode(image.read_bytes()).decode()
        content["shapes"].append({"label": "apex", "shape_type": "point", "points": [[9.5, 9]]})

    edit_json(path / "P1_b.json", change)
    image.unlink()
    cohort = ingest(path)
    assert set(cohort.samples["key"]) == set(expected) and cohort.left_out == 1
    assert any("no area" in note and "P1_b.json#2" in note for note in cohort.notes)


@pytest.mark.parametrize("tool", ["yolo", "coco"])
def test_boxes_follow_an_exif_rotation_whether_or_not_the_tool_did(folder, tool):
    boxes, image = {"P1_a.png": BOXES["P1_a.png"][:1]}, folder / "images" / "P1_a.png"
    pixels, exif = (pixels_of("P1_a.png") // 16).astype("u1"), Image.Exif()
    path, exif[274] = getattr(exports, tool)(folder, boxes), 6
    # YOLO's shares are of the upright image; this COCO file states the stored image's size.
    Image.fromarray(np.rot90(pixels) if tool == "yolo" else pixels).save(image, exif=exif)
    expected = pixels[WINDOWS[0]] if tool == "yolo" else np.rot90(pixels[WINDOWS[0]], -1)
    assert ingest(path).samples["key"].item() == content_key(expected)


@given(st.integers(5, 8), st.integers(0, 8), st.integers(0, 4), st.integers(1, 3))
def test_a_box_on_the_stored_image_covers_the_same_pixels_upright(orientation, x, y, side):
    stored = np.zeros((7, 12), bool)
    stored[y : y + side, x : x + side + 1] = True
    placed = place(with_frame(Shape.box("", x, y, side + 1, side), 12, 7), (7, 12), orientation)
    assert placed.box == Image.fromarray(upright(stored, orientation)).getbbox()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2 0.5 0.5 0.1 0.1", "line 1: the class 2 has no name; if the numbers do not start at 0"),
        ("0 50 40 20 20", "line 1: its numbers are pixels"),
        ("0 0.5 0.5", "line 1: it is neither a box"),
        ("0 0.5 nan 0.1 0.1", "line 1: its coordinates are missing"),
        ("0 1.5 0.5 0.2 0.2", "P1_b.png#1 lies outside its image"),
        ("0 0.5 0.5 0.2 0.2\n1 0.5 0.5 0.2 0.2", "one box with the labels 'caries', 'sound'"),
    ],
)
def test_a_faulty_yolo_row_is_refused_with_its_cause(folder, line, cause):
    path = exports.yolo(folder, BOXES)
    (folder / "labels" / "P1_b.txt").write_text(line)
    with pytest.raises(InputError, match=cause):
        ingest(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda c: c["images"][0].update(width=60, height=40), "annotated at 60×40 pixels"),
        (lambda c: c["images"][0].update(file_name="gone.png"), "'gone.png' is not in"),
        (lambda c: c["images"][0].update(id=8), "some of its images share an ID"),
        (lambda c: c["categories"].pop(), "does not list its category 5"),
        (lambda c: c["annotations"][1].pop("bbox"), "annotation 2: 'bbox' is missing"),
        (lambda c: c["categories"][0].update(name=None), "P1_a.png#2: label is empty"),
        (lambda c: c["images"][0].update(width=float("inf")), "cannot convert"),
        (lambda c: c.pop("images"), "neither a YOLO data.yaml"),
    ],
)
def test_a_faulty_coco_file_is_refused_with_its_cause(folder, change, cause):
    with pytest.raises(InputError, match=cause):
        ingest(edit_json(exports.coco(folder, BOXES), change))


def test_patients_come_from_names_or_a_table_and_are_never_assumed(folder):
    path, table = exports.yolo(folder, BOXES), folder / "patients.csv"
    assert set(ingest(path, patient_pattern="^([^_]+)_").samples["patient_id"]) == {"P1"}
    table.write_text("Image;Patient ID;age\nP1_a;007;40\nscans\\P1_b.png;007;41\n")
    samples = ingest(path, patients=table, clinical=["age"]).samples
    assert set(samples["patient_id"]) == {"007"} and list(samples["clinical_age"]) == [40, 40, 41]
    table.write_text("image,patient_id\nP1_a.png,1\n")
    for settings, cause in [
        ({"patients": table}, "P1_b.png is in no row"),
        ({"patient_pattern": "_a"}, r"finds no patient in:\s+- images/P1_b.png"),
        ({"find_copies": True}, "nothing tells whose radiographs"),
    ]:
        with pytest.raises(InputError, match=cause):
            ingest(path, **settings)


def test_a_second_reading_cuts_only_what_changed_or_was_damaged(folder, monkeypatch):
    path, opened = exports.yolo(folder, BOXES), []
    samples = ingest(path).samples
    monkeypatch.setattr(crops, "orientation_of", lambda file: opened.append(file.name) or 1)
    Path(samples["image"].iloc[-1]).write_bytes(b"damaged")
    pd.testing.assert_frame_equal(ingest(path).samples, samples)
    assert opened == ["P1_b.png"]


def test_a_real_exports_augmented_copies_join_and_its_leak_is_counted(real_data, tmp_path):
    source, folder = real_data / "ufba-panoramics", tmp_path / "export"
    images = sorted((source / "test" / "images").iterdir())[:4]
    for split, some in (("train", images), ("test", images[:2])):
        for part in ("images", "labels"):
            (folder / split / part).mkdir(parents=True)
        for number, image in enumerate(some):
            name, picture = f"{split}{number}", Image.open(image)
            picture = picture.rotate(4).point(lambda v: 0.8 * v) if split == "test" else picture
            picture.save(folder / split / "images" / f"{name}.jpg")
            labels = source / "test" / "labels" / f"{image.stem}.txt"
            shutil.copyfile(labels, folder / split / "labels" / f"{name}.txt")
    path = shutil.copyfile(source / "data.yaml", folder / "data.yaml")
    cohort = ingest(path, each_image_is_a_patient=True, find_copies=True, classes=[11, 36])
    assert cohort.samples[["patient_id", "group"]].nunique().tolist() == [6, 4]
    assert "It has 2 of 4 patients on more than one side" in cohort.notes[-1]
    assert not cohort.duplicates["conflict"].any()
