"""The Grad-CAM gallery. Cases are chosen by rule, so that it cannot flatter the model."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from PIL import Image

from dentflow.images.store import PixelStore
from dentflow.report.canvas import canvas, wrapped

_KINDS = ("Typical", "Random", "Confidently wrong")
_PER_KIND = 2
_TILE = 224


def read_maps(paths: list[Path]) -> dict[str, np.ndarray]:
    """Each test sample's maps, one for each class."""
    maps: dict[str, np.ndarray] = {}
    for path in paths:
        with np.load(path) as stored:
            maps |= dict(zip(stored["sample_id"].tolist(), stored["maps"], strict=True))
    return maps


def overlay(image: np.ndarray, heat: np.ndarray, width: int, height: int) -> np.ndarray:
    """An RGB tile of a 0..1 image in its own proportions, tinted where `heat` is high."""
    size = tuple(max(1, round(_TILE * side / max(width, height))) for side in (width, height))
    grey, heat = (
        np.asarray(Image.fromarray(part.astype(np.float32)).resize(size)).clip(0, 1)[..., None]
        for part in (image, heat)
    )
    tint = 0.5 * heat
    return grey * (1 - tint) + colormaps["inferno"](0.9 * heat[..., 0])[..., :3] * tint


def pick_cases(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """From one true class: right calls of median confidence, any cases, the surest wrong calls."""
    correct = rows["predicted"] == rows["label"]
    right = rows[correct].sort_values("confidence")
    middle = max(0, (len(right) - _PER_KIND) // 2)
    typical = right.iloc[middle : middle + _PER_KIND]
    random = rows.sample(min(_PER_KIND, len(rows)), random_state=0)
    wrong = rows[~correct].nlargest(_PER_KIND, "confidence")
    return dict(zip(_KINDS, (typical, random, wrong), strict=True))


def gallery(
    predictions: pd.DataFrame,
    samples: pd.DataFrame,
    classes: list[str],
    maps: dict[str, np.ndarray],
    pixels: PixelStore,
) -> Figure:
    rows = predictions.drop_duplicates("sample_id").merge(
        samples[["sample_id", "key", "width", "height"]]
    )
    called = rows["predicted"].map(classes.index).to_numpy()
    rows["confidence"] = rows[[f"p_{name}" for name in classes]].to_numpy()[rows.index, called]
    columns = len(_KINDS) * _PER_KIND
    figure, panels = canvas(9.2, 0.2 + 2 * len(classes), len(classes), columns)
    for axes in panels:
        axes.set(xticks=[], yticks=[], frame_on=False)
    for label, line in zip(classes, panels.reshape(-1, columns), strict=True):
        line[0].set_ylabel(wrapped(label, 22), fontweight="bold")
        picked = pick_cases(rows[rows["label"] == label])
        for kind, places in zip(_KINDS, line.reshape(-1, _PER_KIND), strict=True):
            for axes, case in zip(places, picked[kind].to_dict("records"), strict=False):
                heat = maps[case["sample_id"]][classes.index(case["predicted"])]
                image = pixels.read([case["key"]])[0]
                axes.imshow(overlay(image, heat, case["width"], case["height"]))
                axes.set_title(kind, fontsize=8)
                call = wrapped(f"{case['predicted']} {case['confidence']:.0%}", 22)
                axes.set_xlabel(f"{call}\n{case['sample_id'][-22:]}", fontsize=7)
    return figure
