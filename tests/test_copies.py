import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from dentflow.cohort import copies
from dentflow.cohort.ingest import ingest_cohort
from dentflow.config.cohorts import Cohort
from dentflow.phantoms.teeth import write_tooth_cohort

ALTERATIONS = {
    "re-encoded": lambda image: image,
    "resized": lambda image: image.resize((170, 226)),
    "squashed": lambda image: image.resize((280, 280)),
    "turned": lambda image: image.rotate(17, Image.Resampling.BILINEAR),
    "on its side": lambda image: image.transpose(Image.Transpose.ROTATE_90),
    "mirrored": ImageOps.mirror,
    "re-exposed": lambda image: ImageEnhance.Brightness(image).enhance(0.6),
    "cropped": lambda image: image.crop((20, 30, 220, 290)),
}


def ingest(manifest, folder):
    return ingest_cohort(Cohort(manifest=manifest), manifest, folder, threads=2)


@pytest.fixture
def originals(tmp_path):
    """One eight-bit picture of each patient."""
    manifest = write_tooth_cohort(tmp_path, 60, shape=(320, 240))
    table = pd.read_csv(manifest).query("center == 'North'").drop_duplicates("patient_id")
    table.to_csv(manifest, index=False)
    return manifest, table.reset_index(drop=True)


def test_altered_copies_join_their_patients_and_only_new_images_are_searched(
    tmp_path, originals, monkeypatch
):
    manifest, table = originals
    assert ingest(manifest, tmp_path / "out").duplicates.empty
    added = table[: len(ALTERATIONS)].assign(
        image=[f"{n}.jpg" for n in ALTERATIONS], patient_id=list(ALTERATIONS), label="Other"
    )
    for source, target, alter in zip(
        table["image"], added["image"], ALTERATIONS.values(), strict=False
    ):
        alter(Image.open(tmp_path / source)).save(tmp_path / target, quality=80)
    pd.concat([table, added]).to_csv(manifest, index=False)
    searched, find = [], copies.find_keypoints
    monkeypatch.setattr(copies, "find_keypoints", lambda own: searched.append(1) or find(own))
    found = ingest(manifest, tmp_path / "out")
    groups = found.samples.set_index("patient_id")["group"]
    assert groups[list(ALTERATIONS)].to_dict() == dict(
        zip(ALTERATIONS, table["patient_id"], strict=False)
    )
    assert groups.nunique() == len(table) and found.duplicates["conflict"].all()
    assert len(searched) == len(ALTERATIONS)


def test_a_shared_border_ruler_and_logo_join_no_strangers(tmp_path, originals):
    manifest, table = originals
    logo = Image.fromarray(np.random.default_rng(0).integers(0, 255, (14, 14), np.uint8)).resize(
        (70, 70)
    )
    for name in table["image"]:
        framed = ImageOps.expand(Image.open(tmp_path / name), 50)
        framed.paste(logo, (5, 5))
        draw = ImageDraw.Draw(framed)
        for tick in range(10, 410, 10):
            draw.line([(305, tick), (315 + 10 * (tick % 50 == 0), tick)], 255, 2)
        draw.text((20, 380), "Dental Clinic 70 kV 0.2 s", 255, font_size=24)
        draw.text((200, 60), "R 36", 255, font_size=30)
        framed.save(tmp_path / name)
    Image.open(tmp_path / table["image"][0]).save(tmp_path / "copy.jpg")
    pd.concat([table, table[:1].assign(image="copy.jpg", patient_id="copy")]).to_csv(
        manifest, index=False
    )
    pairs = ingest(manifest, tmp_path / "out").duplicates
    assert sorted(pairs[["patient_id", "other_patient_id"]].to_numpy().ravel()) == ["P0000", "copy"]


def test_real_hidden_copies_end_in_one_group(tmp_path, real_data):
    folder = real_data / "periapical"
    groups = ingest(folder / "hidden-copies.csv", tmp_path).samples.set_index("patient_id")["group"]
    pairs = pd.read_csv(folder / "matched-pairs.csv").query("sift_inliers >= 20")
    assert (pairs["source_a"].map(groups) == pairs["source_b"].map(groups)).mean() >= 0.95
    assert groups.value_counts().max() <= 12
