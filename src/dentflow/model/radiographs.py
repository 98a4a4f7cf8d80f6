"""Applying a `benchmark` or `fusion` model to radiographs."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from dentflow.classifiers.classifier import Classifier
from dentflow.cnn.described import Described
from dentflow.cnn.device import choose_device
from dentflow.cnn.network import Network
from dentflow.cnn.score import describe_images
from dentflow.cnn.settings import Augmentation, FixedViews
from dentflow.cnn.sources import Stream, batches
from dentflow.cohort.columns import Listing
from dentflow.common.console import progress
from dentflow.common.errors import InputError, refuse
from dentflow.images.fingerprint import are_among, fingerprint
from dentflow.images.radiograph import read_radiograph
from dentflow.images.store import HeldPixels, content_key, thumbnail
from dentflow.model.saved import CLASSIFIER_FILE, SavedModel
from dentflow.model.scored import Scored
from dentflow.report.pictures import overlay, picture_address
from dentflow.studies.vectors import fusion_table

_IMAGES_PER_PASS = {"cpu": 4, "cuda": 32}


def score_radiographs(
    saved: SavedModel, folder: Path, listing: Listing, explain: bool, threads: int
) -> Scored:
    refuse(listing.path, listing.problems)
    device, rows = choose_device(threads=threads), listing.rows.reset_index(drop=True)
    networks = {
        title: Network.trained(folder / path, device) for title, path in saved.networks.items()
    }
    labelled = bool((rows["label"] != "").all())
    reader = _Reader(saved, networks, explain, labelled)
    passes = list(batches(list(rows["image"]), _IMAGES_PER_PASS[device.type]))
    torch.set_num_threads(max(1, threads // len(passes)))  # images side by side scale better
    with ThreadPoolExecutor(threads) as pool:
        done = list(progress(pool.map(reader.read, passes), "Predicting", len(passes)))
    refuse("these images cannot be scored", [fault for own in done for fault in own["faults"]])

    def joined(name: object) -> list[Any]:
        return [item for own in done for item in own[name]]

    rows["key"] = joined("keys")
    rows["seen_in_training"] = rows["key"].isin(saved.seen)
    if labelled:
        rows["seen_in_training"] |= np.array(are_among(joined("fingerprints"), saved.fingerprints))
    described = {title: Described.joined(joined(("described", title))) for title in networks}
    first = next(iter(described.values()))
    if saved.masks is None:
        return Scored(rows, first.logits, first.embeddings, pictures=joined("pictures"))
    members = {
        t: (described[t], pd.DataFrame(joined(("radiomics", t)), rows["sample_id"]))
        for t in networks
    }
    rows["mask"] = next(iter(members.values()))[1]["diagnostics_outcome"].to_numpy()
    classifier, zero_fill = Classifier.load(folder / CLASSIFIER_FILE), saved.masks["zero_fill"]
    table = fusion_table(members, saved.tta, zero_fill)
    table = table.reindex(
        columns=classifier.preparation.columns, fill_value=0.0 if zero_fill else np.nan
    )
    return Scored(
        rows, classifier.logits(table), first.embeddings, classifier, table, joined("pictures")
    )


class _Reader:
    """Takes a few images from their files through every network, so that none stays in memory."""

    def __init__(
        self, saved: SavedModel, networks: dict[str, Network], explain: bool, labelled: bool
    ) -> None:
        self.saved, self.networks, self.explain, self.labelled = saved, networks, explain, labelled
        self.binary = saved.calibration["threshold"] is not None

    def read(self, paths: Sequence[str]) -> dict[Any, list[Any]]:
        images, faults = [], []
        for path in paths:
            try:
                images.append(read_radiograph(path, refuse_blank=True))
            except InputError as error:
                faults.append(str(error))
        if faults:
            return {"faults": faults}
        keys = [content_key(pixels) for pixels in images]
        found: dict[Any, list[Any]] = {"faults": [], "keys": keys, "pictures": []}
        if self.labelled:
            found["fingerprints"] = [fingerprint(thumbnail(pixels)) for pixels in images]
        for title, network in self.networks.items():
            held = HeldPixels(dict(zip(keys, images, strict=True)), network.backbone.image_size)
            tta = Stream(network, held, FixedViews()) if self.saved.tta else None
            described = describe_images(Stream(network, held, Augmentation()), keys, tta)
            maps = described.target_maps(self.binary)
            found["described", title] = [described]
            if self.saved.masks is not None:
                found["radiomics", title] = self._radiomics(images, maps)
            if self.explain and not found["pictures"]:
                found["pictures"] = [
                    picture_address(overlay(small, heat, *pixels.shape[::-1]))
                    for small, heat, pixels in zip(held.read(keys), maps, images, strict=True)
                ]
        return found

    def _radiomics(self, images: list[np.ndarray], maps: np.ndarray) -> list[dict[str, Any]]:
        # Imported here, so that a benchmark's model starts without the radiomics engine.
        from dentflow.radiomics.recipe import Recipe
        from dentflow.studies.masks import mask_features

        masks, recipe = self.saved.masks or {}, Recipe(**self.saved.recipe or {})
        return [
            mask_features(pixels, heat, masks, recipe)
            for pixels, heat in zip(images, maps, strict=True)
        ]
