"""New radiographs, with any masks and clinical columns, for a saved blend."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dentflow.arms.features import Features
from dentflow.arms.stack import StackFit
from dentflow.cnn.device import choose_device
from dentflow.cnn.passes import batches
from dentflow.cnn.pool import IMAGES_PER_PASS, Pooler, heat_maps
from dentflow.cnn.vectors import REGION, join_by_name
from dentflow.common.console import progress
from dentflow.common.errors import refuse
from dentflow.images.regions import cropped
from dentflow.images.store import at_size
from dentflow.images.tiles import jpeg, overlay
from dentflow.sources.columns import clinical_layout, new_cases
from dentflow.sources.inputs import list_cases
from dentflow.sources.new_images import Opened, is_labelled, with_image_facts
from dentflow.sources.radiomics import MaskRadiomics
from dentflow.sources.source import NewCases, Request

_PICTURE_SIDE = 224


def read_pooled(request: Request) -> NewCases:
    saved, fit, cases = request.saved, request.fit, _listed_cases(request)
    assert isinstance(fit, StackFit)
    rows, device = cases.rows, choose_device(threads=request.threads)
    weights = {title: request.folder / name for title, name in saved.networks.items()}
    pooler, opened = Pooler.load(weights, saved.layers, device), Opened()
    heads = fit.image_heads if request.pictures else None
    parts, pictures, labelled = [], [], is_labelled(rows)
    passes = list(batches(rows.to_dict("records"), IMAGES_PER_PASS[device.type]))
    for some in progress(passes, "Predicting", len(passes)):
        if not (images := opened.read([case["image"] for case in some], labelled)):
            continue
        regions = None
        if REGION in fit.weighing.factors:
            regions = at_size(list(map(cropped, images, (case["box"] for case in some))))
        samples = pd.Index([case["sample_id"] for case in some])
        vectors, evidence = pooler(list(samples), at_size(images), regions, heads)
        parts.append(vectors)
        if heads:
            logits = fit.logits(replace(cases.features, vectors=vectors), samples)
            maps = heat_maps(fit.target.support(evidence))[
                np.arange(len(some)), fit.target.explained(logits)
            ]
            shown = zip(at_size(images)(_PICTURE_SIDE), maps, images, strict=True)
            pictures += [jpeg(overlay(small, heat, *i.shape[::-1])) for small, heat, i in shown]
    rows = with_image_facts(rows, [opened], saved)
    return NewCases(
        rows, replace(cases.features, vectors=join_by_name(parts)), pictures, cases.notes
    )


def _listed_cases(request: Request) -> NewCases:
    """With all but what the images themselves give."""
    saved = request.saved
    if saved.recipe:
        cases = MaskRadiomics.read(request)
        is_empty = cases.rows["box"].map(len) == 0
        refuse(
            "this model needs a drawn region, but the masks of these cases are empty",
            list(cases.rows.loc[is_empty, "sample_id"]),
        )
    else:
        needed = "a manifest with its clinical columns" if request.fit.needed_columns else ""
        listing = list_cases(request, clinical_layout(request), needed)
        refuse(listing.path, listing.problems)
        rows = listing.rows.reset_index(drop=True)
        if not request.fit.needed_columns:
            return NewCases(rows, Features())
        cases = new_cases(request, rows.assign(key="", warning=""), pd.DataFrame())
    # The image is always there, so every case gets a call.
    return replace(cases, rows=cases.rows.drop(columns="has_no_values"))
