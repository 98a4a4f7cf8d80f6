"""The hard cases and the real tables among the public data."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from dentflow.cells.label_checks import check_labels
from dentflow.cells.leaks import check_leaks
from dentflow.cohort.features import read_feature_table
from dentflow.cohort.manifest import read_manifest
from dentflow.commands.check import check_config
from dentflow.commands.init import init_project
from dentflow.common.errors import InputError
from dentflow.common.layout import Layout
from dentflow.pipeline.load import load_config

PATTERN = "^([^_]+)_"
REFUSED = {
    "outcome-as-flag": ["'is_severe' gives away the class 'severe'"],
    "outcome-as-grade": ["'grade' is a copy of the label"],
    "missing-labels": ["row 12: the label is 'NA'", "row 32: the label is '#N/A'", "row 52"],
    "label-typo": ["row 41: the label 'carries'"],
    "unclosed-quote": ["row 62 opens a quote"],
    "two-sheets": ["'2023', '2024'"],
}
READ = {
    "hidden-sheet": ["90 cases", "'final' is read", "positive: caries; negative: healthy"],
    "decimal-ids": ["90 cases, 45 patients, 45 independent groups"],
    "age-with-unit": ["age is read as numbers, in 'years'"],
    "age-not-available": ["age is unknown in 50 of 90 rows"],
    "sex-spellings": ["'M', 'm', 'male' count as one", "'F', 'f', 'female' count as one"],
}
FOLDERS = ["split-folders", "signed-class-folders", "other-image-formats"]


@pytest.mark.parametrize("name", [*REFUSED, *READ, *FOLDERS, "flat-folder"])
def test_a_hard_case_gives_its_right_result(real_data, tmp_path, name):
    case = tmp_path / name
    shutil.copytree(real_data / "hard-tables" / name, case)
    case.chmod(0o755)
    if name in REFUSED:
        with pytest.raises(InputError) as refusal:
            check_config(load_config(case / "study.yaml"), 1)
        assert all(cause in str(refusal.value) for cause in REFUSED[name])
    elif name in READ:
        said = check_config(load_config(case / "study.yaml"), 1)
        assert all(fact in said for fact in READ[name])
    elif name in FOLDERS:
        said = " ".join(init_project(tmp_path / "new", case / "images", PATTERN))
        rows = read_manifest(tmp_path / "new" / "manifest.csv", Layout()).rows
        listed = {Path(row.image).resolve(): row.label for row in rows.itertuples()}
        for row in pd.read_csv(case / "expected.csv").itertuples():
            image = (case / row.image).resolve()
            is_named = name == "other-image-formats" and f"Left out {image}" in said
            assert listed.get(image) == row.label or (is_named and image.suffix != ".png")
    else:
        for project, images in ((tmp_path / "new", case / "images"), (case / "images", None)):
            with pytest.raises(InputError, match=r"class folders .* or a manifest"):
                init_project(project, images, None)


def test_real_manifests_are_read_without_a_refusal(real_data):
    paths = [path for path in real_data.glob("*/*.csv") if "label" in pd.read_csv(path, nrows=0)]
    assert paths
    for path in paths:
        listing = read_manifest(path, Layout())
        findings = check_labels(listing.rows["label"])
        assert not listing.problems + findings.problems + findings.notes, path


def test_real_clinical_columns_are_read_without_a_refusal(real_data):
    names = ["age", "birads", "pixel_mm", "shape", "halo", "calcifications", "skin_thickening"]
    listing = read_manifest(real_data / "breast-lesions" / "manifest.csv", Layout(clinical=names))
    clinical = listing.rows.filter(like="clinical_")
    assert not listing.problems + check_leaks(clinical, listing.rows, "").problems
    assert list(clinical.select_dtypes("number")) == ["clinical_age", "clinical_pixel_mm"]
    written = pd.read_csv(listing.path, na_values="not available")["age"]
    assert clinical["clinical_age"].dropna().tolist() == written.dropna().tolist()


def test_real_feature_tables_are_read_without_a_refusal(real_data):
    paths = list((real_data / "feature-tables").glob("*.csv.gz"))
    assert paths
    for path in paths:
        listing, _ = read_feature_table(path, Layout({"patient_id": "ID", "label": "Target"}))
        assert not listing.problems + check_labels(listing.rows["label"]).problems, path
