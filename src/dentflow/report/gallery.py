"""The Grad-CAM gallery. Cases are chosen by rule, so that it cannot flatter the model."""

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from PIL import Image

from dentflow.cnn.described import Described
from dentflow.images.store import PixelStore
from dentflow.images.tiles import overlay
from dentflow.report.canvas import canvas, wrapped
from dentflow.report.pictures import heat_colours
from dentflow.report.results import StudyResults
from dentflow.report.words import probability

_KINDS, _PER_KIND = 3, 2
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
    """`whose` calls they are is said in the figure, which may travel without its caption."""
    columns = _KINDS * _PER_KIND
    figure, panels = canvas(9.2, 0.9 + 2 * len(lines), len(lines), columns)
    figure.suptitle(wrapped(f"The calls of {whose}", 110), fontsize=10)
    for axes in panels:
        axes.set(xticks=[], yticks=[], frame_on=False)
    for (title, picked), line in zip(lines.items(), panels.reshape(-1, columns), strict=True):
        line[0].set_ylabel(wrapped(title, 22), fontweight="bold")
        for (kind, cases), places in zip(picked.items(), line.reshape(-1, _PER_KIND), strict=True):
            for axes, case in zip(places, cases.to_dict("records"), strict=False):
                heat, image = maps[case["sample_id"]][case["output"]], pixels.read([case["key"]])[0]
                axes.imshow(
                    overlay(image, heat, case["width"], case["height"]), interpolation="none"
                )
                axes.set_title(kind, fontsize=8)
                caption = wrapped(case["caption"], 22)
                axes.set_xlabel(f"{caption}\ncase {case['case_number']}", fontsize=8)
    scale = ScalarMappable(cmap=ListedColormap(heat_colours(64)))
    bar = figure.colorbar(
        scale, ax=panels, location="bottom", shrink=0.4, aspect=40, pad=0.01, ticks=[0, 1]
    )
    bar.set_ticklabels(["no support", "the most in that image"], fontsize=8)
    return figure
