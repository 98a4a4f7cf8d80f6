from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.cnn.described import Described
from dentflow.common.console import progress
from dentflow.common.paths import NATIVE
from dentflow.common.results import write_table
from dentflow.config.cohorts import Radiomics
from dentflow.images.store import PixelStore
from dentflow.pipeline.job import run_job
from dentflow.radiomics.recipe import make_recipe
from dentflow.studies.fold import Fold
from dentflow.studies.masks import CLASSES, mask_features


def main(
    embedded: Path,
    fit: Path,
    test: Path,
    masked: Path,
    pixels: str,
    binary: bool,
    masks: dict[str, Any],
    radiomics: dict[str, Any],
) -> None:
    keys, store = Fold.load(fit, test).everyone, PixelStore(Path(pixels), NATIVE)
    recipe = make_recipe(Radiomics(**radiomics), {}, CLASSES)
    maps = Described.load(embedded)[0].target_maps(binary)
    cases = progress(zip(keys, maps, strict=True), "Radiomics in Grad-CAM masks", len(keys))
    rows = [mask_features(store.load(key), heat, masks, recipe) for key, heat in cases]
    write_table(pd.DataFrame(rows, keys.index).reset_index(), masked, asdict(recipe))


run_job(main)
