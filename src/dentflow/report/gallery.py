"""The Grad-CAM gallery. Cases are chosen by rule, so that it cannot flatter the model."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from dentflow.cnn.described import Described
from dentflow.images.store import PixelStore
from dentflow.images.tiles import overlay
from dentflow.report.canvas import wrapped
from dentflow.report.pictures import heat_colours
from dentflow.report.results import StudyResults
from dentflow.report.words import probability

_KINDS, _PER_KIND = 3, 2
_WIDTH, _MARGIN, _GAP = 9.2, 0.5, 0.1  # inches
_CELL = (_WIDTH - _MARGIN) / (_KINDS * _PER_KIND)
Maps = dict[str, np.ndarray]
# The cases of each kind in each line, with the `output` whose map is shown and a `caption`.
Lines = dict[str, dict[str, pd.DataFrame]]


def read_maps(results: StudyResults, model: str) -> Maps:
    """Each sample's maps, one for each output, from the fold that tested it."""
    maps: Maps = {}
    for path, tested in results.lead_files(f"maps of {model}"):
        of_fold = Described.maps_in(path)
        maps |= {sample: of_fold[sample] for sample in tested if sample in of_fold}
    return maps


def mean_maps(members: list[Maps]) -> Maps:
    """Several networks' maps, on the finest one's grid and scaled to 0..1 again."""
    means = {}
    for sample in members[0]:
        parts = [member[sample] for member in members]
        size = max(part.shape[:0:-1] for part in parts)
        resized = [
            [Image.fromarray(heat).resize(size, Image.Resampling.BILINEAR) for heat in part]
            for part in parts
        ]
        mean = np.array(resized).mean(axis=0)
        means[sample] = mean / mean.max(axis=(1, 2), keepdims=True).clip(1e-12)
    return means


def with_image_facts(predictions: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    """The first seed's rows."""
    facts = samples[["sample_id", "case_number", "key", "width", "height"]]
    return predictions.drop_duplicates("sample_id").merge(facts)


def with_confidence(rows: pd.DataFrame, classes: list[str]) -> pd.DataFrame:
    """With the called class as `output`, and its probability."""
    called = rows["predicted"].map(classes.index).to_numpy()
    chances = rows[[f"p_{name}" for name in classes]].to_numpy()
    return rows.assign(output=called, confidence=chances[np.arange(len(rows)), called])


def pick_cases(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """From one true class: right calls of median confidence, any cases, the surest wrong calls."""
    correct = rows["predicted"] == rows["label"]
    typical = _middle(rows[correct].sort_values("confidence"))
    wrong = rows[~correct].nlargest(_PER_KIND, "confidence")
    return {"Typical": typical, "Random": _random(rows), "Confidently wrong": wrong}


def by_error(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """From one group of cases: those of median `error`, any, and those with the largest."""
    typical, worst = _middle(rows.sort_values("error")), rows.nlargest(_PER_KIND, "error")
    return {"Typical": typical, "Random": _random(rows), "Furthest off": worst}


def _middle(rows: pd.DataFrame) -> pd.DataFrame:
    start = max(0, (len(rows) - _PER_KIND) // 2)
    return rows.iloc[start : start + _PER_KIND]


def _random(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sample(min(_PER_KIND, len(rows)), random_state=0)


def class_lines(rows: pd.DataFrame, classes: list[str]) -> Lines:
    rows = with_confidence(rows, classes)
    rows["caption"] = rows["predicted"] + " " + rows["confidence"].map(probability)
    return {label: pick_cases(rows[rows["label"] == label]) for label in classes}


def gallery(lines: Lines, maps: Maps, pixels: PixelStore, whose: str) -> Figure:
    """`whose` calls they are is said in the figure, which may travel without its caption.

    It is laid out by hand, in inches from the top left: a panel for each case takes seconds.
    """
    figure = Figure()
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()

    def write(text: str, x: float, top: float, size: int = 8) -> float:
        axes.text(x, top, text, ha="center", va="top", fontsize=size)
        return top + (text.count("\n") + 1.4) * size * 1.25 / 72

    def show(picture: np.ndarray, x: float, top: float, width: float, height: float) -> float:
        extent = (x - width / 2, x + width / 2, top + height, top)
        axes.imshow(picture, extent=extent, aspect="auto", interpolation="none")
        return top + height + _GAP / 2

    def place(kind: str, case: dict[Any, Any], x: float, top: float) -> float:
        heat, image = maps[case["sample_id"]][case["output"]], pixels.read([case["key"]])[0]
        size = case["width"], case["height"]
        inches = (_CELL - _GAP) * np.divide(size, max(size))
        below = show(overlay(image, heat, *size), x, write(kind, x, top), *inches)
        return write(f"{wrapped(case['caption'], 22)}\ncase {case['case_number']}", x, below)

    top = write(wrapped(f"The calls of {whose}", 110), _WIDTH / 2, _GAP, size=10)
    for title, picked in lines.items():
        bottom = top + _CELL
        for group, (kind, cases) in enumerate(picked.items()):
            for column, case in enumerate(cases.to_dict("records"), group * _PER_KIND):
                bottom = max(bottom, place(kind, case, _MARGIN + (column + 0.5) * _CELL, top))
        style: dict[str, Any] = {"rotation": 90, "fontweight": "bold", "va": "center"}
        axes.text(_MARGIN / 2, (top + bottom) / 2, wrapped(title, 18), ha="center", **style)
        top = bottom + _GAP
    top = show(heat_colours(64)[None], _WIDTH / 2, top, 2 * _CELL, _GAP)
    write("no support", _WIDTH / 2 - _CELL, top)
    height = write("the most in that image", _WIDTH / 2 + _CELL, top) + _GAP
    axes.set(xlim=(0, _WIDTH), ylim=(height, 0))
    figure.set_size_inches(_WIDTH, height)
    return figure
