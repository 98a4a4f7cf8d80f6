import pandas as pd

from dentflow.cnn.described import Described
from dentflow.common.console import progress
from dentflow.common.paths import NATIVE
from dentflow.common.results import write_table
from dentflow.images.store import PixelStore
from dentflow.jobs.fits import MaskFeatures
from dentflow.jobs.job import Workspace
from dentflow.radiomics.gradcam_masks import mask_features
from dentflow.radiomics.recipe import Recipe
from dentflow.splits.fold import Fold


def main(job: MaskFeatures, workspace: Workspace) -> None:
    keys, store = Fold(job.target, *job.cases.read()).everyone, PixelStore(job.pixels.path, NATIVE)
    described, recipe = Described.load(job.embedded.path)[0], Recipe(**job.recipe)
    maps = described.maps_of(job.target.explained(described.logits))
    cases = progress(zip(keys, maps, strict=True), "Radiomics in Grad-CAM masks", len(keys))
    rows = [
        mask_features(store.load(key), heat, job.masks, recipe, job.also_unchecked)
        for key, heat in cases
    ]
    table = pd.DataFrame(rows, keys.index).reset_index()
    write_table(table, workspace.folder / "radiomics.parquet", job.recipe)
