"""Pictures of whole radiographs with their cases, to see that boxes and names are right."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from dentflow.annotations.labelme import image_file
from dentflow.common.files import atomic
from dentflow.common.layout import BOX_COLUMNS
from dentflow.images.boxes import with_boxes
from dentflow.images.radiograph import read_radiograph

_RADIOGRAPHS_SHOWN = 6


def draw_cases(cases: pd.DataFrame, column: str, classes: Sequence[str]) -> np.ndarray:
    """The cases of one radiograph, each named by that column."""
    with image_file(Path(cases["radiograph"].iloc[0])) as file:
        pixels = read_radiograph(file)
    return with_boxes(pixels, list(cases[[column, *BOX_COLUMNS]].itertuples(False, None)), classes)


def write_preview(samples: pd.DataFrame, path: Path) -> None:
    classes = sorted(set(samples["label"]))
    pictures = [
        draw_cases(samples[samples["radiograph"] == radiograph], "label", classes)
        for radiograph in _most_telling(samples)
    ]
    width = max(picture.shape[1] for picture in pictures)
    padded = [np.pad(each, ((0, 8), (0, width - each.shape[1]), (0, 0))) for each in pictures]
    with atomic(path) as temporary:
        Image.fromarray(np.vstack(padded)).save(temporary, quality=85)


def _most_telling(samples: pd.DataFrame) -> list[str]:
    """One that EXIF turns, and then those with most of the classes that are not yet shown."""
    chosen = list(samples.loc[samples["is_turned"], "radiograph"][:1])
    pairs = samples[["radiograph", "label"]].drop_duplicates()
    while len(chosen) < min(_RADIOGRAPHS_SHOWN, pairs["radiograph"].nunique()):
        is_shown = pairs["radiograph"].isin(chosen)
        is_new = ~pairs["label"].isin(pairs.loc[is_shown, "label"])
        chosen.append(is_new[~is_shown].groupby(pairs["radiograph"]).sum().idxmax())
    return chosen
