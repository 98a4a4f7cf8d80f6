"""The Grad-CAM gallery. Cases are chosen by rule, so that it cannot flatter the model."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from dentflow.cnn.described import Described
from dentflow.images.store import PixelStore
from dentflow.images.tiles import overlay
from dentflow.report.canvas import canvas, wrapped
from dentflow.report.results import StudyResults

_KINDS = ("Typical", "Random", "Confidently wrong")
_PER_KIND = 2
Maps = dict[str, np.ndarray]


def read_maps(results: StudyResults, model: str) -> Maps:
    """Each sample's maps, one for each class, from the fold that tested it."""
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


def with_confidence(
    predictions: pd.DataFrame, samples: pd.DataFrame, classes: list[str]
) -> pd.DataFrame:
    """The first seed's rows, with their images' facts and the probability of the call."""
    rows = predictions.drop_duplicates("sample_id").merge(
        samples[["sample_id", "case_number", "key", "width", "height"]]
    )
    called = rows["predicted"].map(classes.index).to_numpy()
    return rows.assign(
        confidence=rows[[f"p_{name}" for name in classes]].to_numpy()[rows.index, called]
    )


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
    maps: Maps,
    pixels: PixelStore,
) -> Figure:
    rows = with_confidence(predictions, samples, classes)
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
                axes.imshow(
                    overlay(image, heat, case["width"], case["height"]), interpolation="none"
                )
                axes.set_title(kind, fontsize=8)
                call = wrapped(f"{case['predicted']} {case['confidence']:.0%}", 22)
                axes.set_xlabel(f"{call}\ncase {case['case_number']}", fontsize=7)
    return figure
