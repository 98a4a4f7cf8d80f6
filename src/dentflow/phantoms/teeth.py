"""Radiograph-like pictures of single teeth: four classes, two centres, several teeth a patient."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.ndimage import gaussian_filter, zoom

from dentflow.common.files import atomic
from dentflow.common.results import write_csv

CLASS_SHARES = {"Healthy": 0.33, "Caries": 0.2, "Crowned": 0.19, "Root Canal": 0.28}


@dataclass(frozen=True)
class Sensor:
    gamma: float
    blur: float
    noise: float
    dtype: type
    white: int


SENSORS = {
    "North": Sensor(gamma=1.0, blur=0.7, noise=0.025, dtype=np.uint8, white=255),
    "South": Sensor(gamma=1.35, blur=1.2, noise=0.04, dtype=np.uint16, white=4095),
}


def draw_tooth(
    label: str, anatomy: np.ndarray, random: np.random.Generator, shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Return densities in about 0..1, and the mask of the finding. `anatomy` is the patient's."""
    down, across = np.meshgrid(*(np.linspace(-1, 1, side) for side in shape), indexing="ij")
    tilt, shift_x, shift_y = random.uniform(-1, 1, 3) * (0.2, 0.12, 0.08)
    x = across * np.cos(tilt) + down * np.sin(tilt) + shift_x
    y = down * np.cos(tilt) - across * np.sin(tilt) + shift_y
    width, length, bone, pulp = 1 + anatomy * (0.15, 0.1, 0.3, 0.3)

    def blob(centre_x: float, centre_y: float, radius_x: float, radius_y: float) -> np.ndarray:
        distance = np.hypot((x - centre_x) / radius_x, (y - centre_y) / radius_y)
        return np.clip((1 - distance) * 6, 0, 1)

    offsets = (0.0,) if random.random() < 0.5 else (-0.22 * width, 0.22 * width)
    crown = blob(0, -0.45, 0.58 * width, 0.4)
    roots = np.max([blob(at, 0.1, 0.36 * width / len(offsets), 0.78 * length) for at in offsets], 0)
    canals = np.max([blob(at, 0.12, 0.07 * pulp, 0.62 * length) for at in offsets], axis=0)
    coarse = random.normal(size=(24, 18))
    trabeculae = zoom(coarse, np.divide(shape, coarse.shape), order=1)

    picture = 0.1 + np.clip((y + 0.25) * 5, 0, 1) * (0.22 * bone + 0.035 * trabeculae)
    picture += 0.3 * (blob(-1.25, -0.45, 0.55, 0.38) + blob(1.25, -0.45, 0.55, 0.38))
    tooth = np.maximum(crown, roots)
    picture = picture * (1 - tooth) + 0.55 * tooth + 0.14 * (crown - blob(0, -0.38, 0.45, 0.3))
    picture -= 0.17 * np.maximum(canals, blob(0, -0.35, 0.2 * pulp, 0.13))
    if random.random() < 0.25:  # a filling, which any class may have
        picture += 0.25 * blob(random.uniform(-0.25, 0.25), -0.68, 0.2, 0.12)

    strength = random.uniform(0.15, 1)  # faint findings keep the scores below 1
    side, size = random.choice([-1, 1]), random.uniform(0.14, 0.26)
    finding, density = {
        "Healthy": (np.zeros(shape), 0.0),
        "Caries": (blob(side * 0.33 * width, random.uniform(-0.6, -0.35), size, size * 0.8), -0.42),
        "Crowned": (crown * (y < -0.25), 0.4),
        "Root Canal": (canals, 0.55),
    }[label]
    return picture + strength * density * finding, finding > 0.5


def expose(picture: np.ndarray, sensor: Sensor, random: np.random.Generator) -> np.ndarray:
    signal = (gaussian_filter(picture, sensor.blur) * random.uniform(0.85, 1.1)).clip(0, 1)
    noisy = signal**sensor.gamma + random.normal(0, sensor.noise, picture.shape)
    return np.rint(noisy.clip(0, 1) * sensor.white).astype(sensor.dtype)


def write_tooth_cohort(
    folder: Path, patients: int, seed: int = 0, shape: tuple[int, int] = (160, 120)
) -> Path:
    """Write images and their manifest, and return its path. More patients leave the first alike."""
    rows = []
    for number in range(patients):
        random = np.random.default_rng([seed, number])
        patient, center = f"P{number:04d}", list(SENSORS)[number % len(SENSORS)]
        anatomy = random.uniform(-1, 1, 4)
        for tooth in range(random.integers(2, 5)):
            label = str(random.choice(list(CLASS_SHARES), p=list(CLASS_SHARES.values())))
            picture, _ = draw_tooth(label, anatomy, random, shape)
            name = f"images/{patient}_{tooth}.png"
            with atomic(folder / name) as temporary:
                image = Image.fromarray(expose(picture, SENSORS[center], random))
                image.save(temporary, compress_level=1)
            rows.append((name, patient, label, center, "true"))
    manifest = folder / "manifest.csv"
    write_csv(
        pd.DataFrame(rows, columns=["image", "patient_id", "label", "center", "synthetic"]),
        manifest,
    )
    return manifest
