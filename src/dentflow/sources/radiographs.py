"""New radiographs through a saved model's networks."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch

from dentflow.arms.features import Features, NetworkOutput
from dentflow.cnn.described import Described
from dentflow.cnn.device import choose_device
from dentflow.cnn.network import Network
from dentflow.cnn.passes import batches
from dentflow.cnn.pool import IMAGES_PER_PASS
from dentflow.cnn.score import describe_images
from dentflow.cnn.settings import Augmentation, FixedViews
from dentflow.cnn.sources import Stream
from dentflow.common.console import progress
from dentflow.common.errors import InputError, refuse
from dentflow.images.store import HeldPixels
from dentflow.images.tiles import jpeg, overlay
from dentflow.sources.inputs import list_cases
from dentflow.sources.new_images import Opened, is_labelled, with_image_facts
from dentflow.sources.source import NewCases, Request


@dataclass
class _Pass(Opened):
    """A few images, taken from their files through every network so that none stays in memory."""

    described: dict[str, Described] = field(default_factory=dict)
    radiomics: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    pictures: list[bytes] = field(default_factory=list)


def read_radiographs(request: Request) -> NewCases:
    saved, threads = request.saved, request.threads
    listing = list_cases(request, request.layout)
    refuse(listing.path, listing.problems)
    device, rows = choose_device(threads=threads), listing.rows.reset_index(drop=True)
    networks = {title: _load_network(request, title, device) for title in saved.networks}
    labelled = is_labelled(rows)
    paths = list(batches(list(rows["image"]), IMAGES_PER_PASS[device.type]))
    torch.set_num_threads(max(1, threads // len(paths)))  # images side by side scale better
    with ThreadPoolExecutor(threads) as pool:
        work = pool.map(partial(_read_some, request, networks, labelled), paths)
        passes = list(progress(work, "Predicting", len(paths)))

    rows = with_image_facts(rows, passes, saved)
    outputs = {
        title: NetworkOutput(
            Described.joined([some.described[title] for some in passes]),
            pd.DataFrame([row for some in passes for row in some.radiomics[title]]).set_axis(
                rows["sample_id"]
            ),
        )
        for title in networks
    }
    rows = rows.drop(columns="mask", errors="ignore")  # a manifest's own; this is the Grad-CAM's
    if saved.masks is not None:
        rows["mask"] = next(iter(outputs.values())).radiomics["diagnostics_outcome"].to_numpy()
    pictures = [picture for some in passes for picture in some.pictures]
    return NewCases(rows, Features(networks=outputs), pictures)


def _load_network(request: Request, title: str, device: torch.device) -> Network:
    path = request.folder / request.saved.networks[title]
    network = Network.trained(path, device)
    if network.classes != request.fit.target.outputs:
        raise InputError(f"{path} is another model's: it was trained on other classes")
    return network


def _read_some(
    request: Request, networks: dict[str, Network], labelled: bool, paths: Sequence[str]
) -> _Pass:
    result = _Pass()
    if not (images := result.read(paths, labelled)):
        return result
    keys = [facts["key"] for facts in result.facts]
    for title, network in networks.items():
        held = HeldPixels(dict(zip(keys, images, strict=True)), network.backbone.image_size)
        views = FixedViews(names=request.saved.tta_views)
        tta = Stream(network, held, views) if request.saved.tta else None
        described = describe_images(Stream(network, held, Augmentation()), keys, tta)
        maps = described.maps_of(request.fit.target.explained(described.logits))
        result.described[title] = described
        result.radiomics[title] = _radiomics(request, images, maps)
        if request.pictures and not result.pictures:
            result.pictures = [
                jpeg(overlay(small, heat, *pixels.shape[::-1]))
                for small, heat, pixels in zip(held.read(keys), maps, images, strict=True)
            ]
    return result


def _radiomics(
    request: Request, images: list[np.ndarray], maps: np.ndarray
) -> list[dict[str, Any]]:
    masks = request.saved.masks
    if masks is None:
        return [{} for _ in images]
    # Imported here, so that a network alone starts without the radiomics engine.
    from dentflow.radiomics.gradcam_masks import mask_features
    from dentflow.radiomics.recipe import Recipe

    recipe = Recipe(**request.saved.recipe or {})
    return [
        mask_features(pixels, heat, masks, recipe)
        for pixels, heat in zip(images, maps, strict=True)
    ]
