"""Synthetic cohorts of any size. Each writer returns its entry for the config."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import cv2
import numpy as np
import pandas as pd
import SimpleITK as sitk
from harness import CORES

from dentflow.phantoms.jaws import write_jaw_cohort
from dentflow.phantoms.teeth import CLASS_SHARES, draw_tooth

FIELD_OF_VIEW = (400, 640, 640)  # 10 × 16 × 16 cm at 0.25 mm


def write_radiograph(folder, shape, suffix, number):
    """Drawn small and enlarged, with grain at two scales: drawing at full size takes too long."""
    random, label = np.random.default_rng(number), list(CLASS_SHARES)[number % 4]
    picture, _ = draw_tooth(label, random.uniform(-1, 1, 4), random, (128, 96))
    picture = (picture + random.normal(0, 0.02, picture.shape)).astype(np.float32)
    pixels = cv2.resize(picture, shape[::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1) * 247
    cv2.imwrite(
        str(folder / f"{number}.{suffix}"),
        pixels.astype(np.uint8) + random.integers(8, size=shape, dtype=np.uint8),
    )
    patient = number * 3243 // 5300
    return f"{number}.{suffix}", f"P{patient}", label, f"HOSP{patient % 2 + 1}", "true"


def radiographs(folder, count, shape, suffix="png"):
    folder.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(CORES) as pool:
        rows = list(
            pool.map(partial(write_radiograph, folder, shape, suffix), range(count), chunksize=50)
        )
    table = pd.DataFrame(rows, columns=["image", "patient_id", "label", "center", "synthetic"])
    table.to_csv(folder / "manifest.csv", index=False)
    return {"manifest": str(folder / "manifest.csv")}


def panoramics(folder, count):
    """A YOLO export with two rows of 15 boxes on each image. Its labels mean nothing."""
    radiographs(folder / "images", count, (640, 640), "jpg")
    (folder / "labels").mkdir()
    lines = [f"{n % 4} {(n % 15 + 1) / 16} {0.35 + n // 15 * 0.3} 0.06 0.25" for n in range(30)]
    for number in range(count):
        (folder / "labels" / f"{number}.txt").write_text("\n".join(lines))
    (folder / "data.yaml").write_text("train: images\nnames: [incisor, canine, premolar, molar]\n")
    return {"annotations": str(folder / "data.yaml"), "each_image_is_a_patient": True}


def correlated_features(rows):
    """206 features in correlated blocks, like radiomics, and an outcome in 168 of 279."""
    random = np.random.default_rng(0)
    factors = random.normal(size=(rows, 60))
    cases = factors[:, np.arange(206) % 60] + random.normal(size=(rows, 206)) * random.uniform(
        0.2, 1.2, 206
    )
    score = 0.5 * factors[:, :12].sum(axis=1) + random.logistic(size=rows)
    return cases, (score > np.quantile(score, 111 / 279)).astype(int)


def feature_table(folder, rows):
    folder.mkdir(parents=True, exist_ok=True)
    cases, outcome = correlated_features(rows)
    table = pd.DataFrame(cases).add_prefix("f").assign(label=outcome)
    table.to_csv(folder / "table.csv", index=False)
    return {"table": str(folder / "table.csv"), "each_row_is_a_patient": True}


def cbcts(folder, count):
    """Jaw phantoms in the field of view of a real scanner."""
    manifest = write_jaw_cohort(folder, count, spacing=0.25)
    for name in pd.read_csv(manifest)[["image", "mask"]].to_numpy().ravel():
        image = sitk.ReadImage(folder / name)
        margin = ((np.array(FIELD_OF_VIEW[::-1]) - image.GetSize()) // 2).tolist()
        sitk.WriteImage(sitk.ConstantPad(image, margin, margin), folder / name)
    return {"manifest": str(manifest), "regions": {"maxilla": 1, "mandible": 2}}
