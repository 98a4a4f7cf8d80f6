"""CBCT-like volumes of both jaws. In patients with the outcome, the bone is coarser and thinner."""

from pathlib import Path

import numpy as np
import pandas as pd
import SimpleITK as sitk
from scipy.ndimage import gaussian_filter

from dentflow.common.files import atomic
from dentflow.common.results import write_csv

MAXILLA, MANDIBLE = 1, 2
_EXTENT_MM = (60, 80, 90)
_OUTCOME_SHARE = 0.6


def draw_jaws(
    severity: float, random: np.random.Generator, spacing: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return a (z, y, x) volume in CT-like numbers, and its label map."""
    axes = (np.arange(-side / 2, side / 2, spacing, dtype=np.float32) for side in _EXTENT_MM)
    z, y, x = np.meshgrid(*axes, indexing="ij", sparse=True)
    width, thickness, density = 1 + random.normal(0, (0.05, 0.08, 0.06))
    from_arch = 28 * (np.hypot(x / (28 * width), (y - 18) / 42) - 1)
    labels = np.zeros((z.size, y.size, x.size), np.uint8)
    for label, height, tall in ((MAXILLA, 14, 9), (MANDIBLE, -13, 11 - 0.5 * severity)):
        inside = (from_arch / (7 * thickness)) ** 2 + ((z - height) / tall) ** 2 < 1
        labels[inside & (y < 26)] = label

    grain = max(0.4, 1 + 0.15 * severity + random.normal(0, 0.08))
    texture = gaussian_filter(random.standard_normal(labels.shape, np.float32), grain / spacing)
    texture *= 160 / texture.std()
    texture += np.float32(density * (750 - 40 * severity))
    volume = np.where(labels > 0, texture, np.float32(40))
    volume += 25 * random.standard_normal(labels.shape, np.float32)
    volume += np.float32(random.normal(0, 30))  # CBCT numbers drift from scan to scan
    return volume.astype(np.int16), labels


def write_jaw_cohort(folder: Path, patients: int, seed: int = 0, spacing: float = 1.5) -> Path:
    """Write volumes, label maps and their manifest, and return its path."""
    rows = []
    for number in range(patients):
        random = np.random.default_rng([seed, number])
        patient, stenosis = f"J{number:04d}", random.random() < _OUTCOME_SHARE
        parts = draw_jaws(random.normal(1.4 * stenosis, 0.8), random, spacing)
        files = {"image": f"scans/{patient}.nii", "mask": f"scans/{patient}_jaws.nii.gz"}
        for name, pixels in zip(files.values(), parts, strict=True):
            image = sitk.GetImageFromArray(pixels)
            image.SetSpacing([spacing] * 3)
            with atomic(folder / name) as temporary:
                sitk.WriteImage(image, temporary)
        about = {
            "patient_id": patient,
            "label": "stenosis" if stenosis else "no stenosis",
            "center": ("North", "South")[number % 2],
            "age": round(random.normal(58 + 5 * stenosis, 9)),
            "sex": random.choice(["female", "male"]),
            "smoker": "yes" if random.random() < 0.25 + 0.15 * stenosis else "no",
            "synthetic": "true",
        }
        rows.append(files | about)
    write_csv(pd.DataFrame(rows), folder / "manifest.csv")
    return folder / "manifest.csv"
