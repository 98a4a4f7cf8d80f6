import gzip
import os
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import ROOT

from dentflow.cohort import decode
from dentflow.cohort.ingest import ingest_cohort
from dentflow.common.errors import InputError
from dentflow.common.layout import Uses
from dentflow.config.cohorts import Cohort
from dentflow.pipeline.load import load_config
from dentflow.targets.kinds import ClassLabels

CLEAN = """image,patient_id,label
x/a.png,007,Caries
x/b.png,7,Caries
x/c.png,NA,Sound
x/d.png,1e3,Sound
"""


def write_image(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 255, (40, 30), np.uint8)).save(path)


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate("abcd"):
        write_image(tmp_path / "x" / f"{name}.png", seed)
    return tmp_path


def ingest(folder, text=CLEAN, name="m.csv", columns=None, **options):
    if text is not None:
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    cohort = Cohort(manifest=folder / name, columns=columns or {}, **options)
    found = ingest_cohort(cohort, folder / name, folder, Uses([32], whole_images_only=True))
    return found.samples, found.notes


def test_patient_ids_stay_text_and_padding_gets_a_note(folder):
    samples, notes = ingest(folder)
    assert samples["patient_id"].tolist() == ["007", "7", "NA", "1e3"]
    assert len(notes) == 1 and "'007', '7'" in notes[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.csv", "\ufeff" + CLEAN.replace("\n", "\r\n").replace("/", "\\")),
        ("m.csv", "Export, March\n\n" + CLEAN.replace(",", ";") + ";;\n"),
        ("m.tsv", CLEAN.replace(",", "\t")),
        ("m.csv", CLEAN.replace("image,patient_id,label", " Image ,Patient ID,LABEL")),
        ("m.csv", CLEAN.replace("7,Caries\nx/c", "7,caries \nx/c")),
        ("m.csv", "\n".join([CLEAN.split()[0], *CLEAN.split()[:0:-1]])),
        ("m.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)),
    ],
)
def test_a_manifest_as_people_save_it_gives_the_same_cohort(folder, name, text):
    pd.testing.assert_frame_equal(ingest(folder, text, name)[0], ingest(folder)[0])


def test_spreadsheets_and_parquet_give_the_same_cohort(folder):
    clean, _ = ingest(folder)
    table = pd.read_csv(folder / "m.csv", dtype=str, na_filter=False)
    table.to_excel(folder / "m.xlsx", index=False, startrow=2)
    table.to_parquet(folder / "m.parquet")
    for name in ("m.xlsx", "m.parquet"):
        pd.testing.assert_frame_equal(ingest(folder, None, name)[0], clean)


def test_all_faults_are_listed_at_once(folder):
    with pytest.raises(InputError) as refusal:
        ingest(folder, CLEAN + "x/gone.png,9,Sound\nx/a.png,,\n")
    for fault in ("row 6: ", "gone.png", "row 7: label is empty", "row 7: patient_id", "rows 2, 7"):
        assert fault in str(refusal.value)


def test_blank_columns_that_the_study_does_not_need_do_no_harm(folder):
    text = "image,patient_id,label,mask,center\nx/a.png,1,A,m.png,\nx/b.png,2,B,,\n"
    assert len(ingest(folder, text)[0]) == 2


def test_no_patient_column_needs_an_explicit_setting(folder):
    text = "image,label\nx/a.png,A\nx/b.png,B\n"
    with pytest.raises(InputError, match="each_row_is_a_patient"):
        ingest(folder, text)
    assert ingest(folder, text, each_row_is_a_patient=True)[0]["group"].nunique() == 2


def test_the_same_picture_joins_its_patients(folder):
    Image.open(folder / "x/a.png").save(folder / "x/e.tif")
    samples, notes = ingest(folder, CLEAN + "x/e.tif,other,Sound\n")
    assert samples["group"].tolist() == ["007", "7", "NA", "1e3", "007"]
    assert "labels conflict" in notes[-1]


def test_each_image_is_decoded_once_and_a_backdated_change_is_noticed(folder, monkeypatch):
    before, _ = ingest(folder)
    decoded, read = [], decode.read_radiograph
    monkeypatch.setattr(
        decode, "read_radiograph", lambda path, **_: decoded.append(path) or read(path)
    )
    write_image(folder / "x/b.png", 99)
    os.utime(folder / "x/b.png", (0, 0))
    after, _ = ingest(folder)
    assert decoded == [str(folder / "x/b.png")]
    assert (before["key"] != after["key"]).tolist() == [False, True, False, False]


def test_dentiro_metadata_works_unedited(tmp_path, real_data):
    shutil.copytree(ROOT / "config", tmp_path / "config")
    cohort = load_config(tmp_path / "config" / "dentiro.yaml").cohorts["dentiro"]
    home, source = cohort.manifest.parent.resolve(), real_data / "dentiro-layout" / "metadata.csv"
    for seed, path in enumerate(pd.read_csv(source)["image_path"]):
        write_image(home / path, seed)
    samples, _ = ingest(home, source.read_bytes(), cohort.manifest.name, cohort.layout.columns)
    assert set(samples["label"]) == {"Caries", "Crowned", "Healthy", "Root Canal"}
    assert set(zip(samples["patient_id"], samples["center"], strict=True)) == {
        ("P-00000001", "HOSP1"),
        ("P-00000002", "HOSP2"),
    }


def test_the_positive_class_is_set_against_the_rest():
    labels = pd.Series(["Sound", "Caries", "Crown"])
    target = ClassLabels("caries").target(labels)
    assert (target.labels(labels).tolist(), target.classes) == (
        ["not Caries", "Caries", "not Caries"],
        ["not Caries", "Caries"],
    )
    with pytest.raises(InputError, match="'Crown'"):
        ClassLabels("caries").target(pd.Series(["Sound", "Crown"]))


def test_classes_merge_and_pick_labels_and_count_the_rest(folder):
    text = CLEAN.replace("7,Caries\nx/c", "7,16\nx/c").replace("1e3,Sound", "1e3,unknown")
    samples, notes = ingest(folder, text, classes={"ill": ["caries", 16, 17], "well": "Sound"})
    assert samples["label"].tolist() == ["ill", "ill", "well"]
    assert "`classes` leaves out 1 cases: 'unknown' 1." in notes
    assert any("No case has the labels '17'" in note for note in notes)
    assert ingest(folder, classes=["Sound"])[0]["patient_id"].tolist() == ["NA", "1e3"]
    with pytest.raises(InputError, match="no case belongs to 'Crown'"):
        ingest(folder, classes=["Sound", "Crown"])
    with pytest.raises(ValueError, match="'sound' under several classes"):
        ingest(folder, classes={"a": "Sound", "b": ["Caries", "sound"]})


def test_columns_that_no_study_uses_are_named(folder):
    header = "image,patient_id,label,mask_pulp,X min,Y min,width,height,reader,seen,empty"
    rows = [f"x/{name}.png,{name},{name},m.png,1,2,3,4,Lee,1," for name in "ab"]
    boxes, masks, rest = ingest(folder, "\n".join([header, *rows]), ignore=["seen"])[1]
    assert "box columns 'X min', 'Y min', 'width', 'height' are not used" in boxes
    assert "'mask_pulp' names masks, but no study here uses them" in masks
    assert rest == "These columns are not used: 'reader'."


@pytest.mark.parametrize(
    ("column", "cause"), [("bbox", "several boxes"), ("mask", "several labels")]
)
def test_lesions_of_one_image_are_refused_where_a_network_cannot_tell_them_apart(
    folder, column, cause
):
    text = f"sample_id,image,patient_id,label,{column}\n1,x/a.png,P,A,one\n2,x/a.png,P,B,two\n"
    with pytest.raises(InputError, match=f"rows 2, 3 .*{cause}.*'{column}'"):
        ingest(folder, text)
