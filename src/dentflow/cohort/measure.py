"""Features of many cases, each cached by its content."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import SimpleITK as sitk

from dentflow.cohort.cases import open_case, threads_that_fit
from dentflow.common.console import progress
from dentflow.common.digests import code_digest, digest
from dentflow.common.errors import InputError
from dentflow.common.files import read_cached_json, write_json
from dentflow.images.volume import with_pixels
from dentflow.radiomics.api import extract
from dentflow.radiomics.perturb import PERTURBATIONS, perturb
from dentflow.radiomics.recipe import Recipe
from dentflow.radiomics.region import UnusableMask

Row = dict[str, Any]


def extract_cases(
    cases: Sequence[Row], recipe: Recipe, cache: Path, perturbed: bool = False, threads: int = 1
) -> tuple[pd.DataFrame, list[str]]:
    """Return the features, and the problem with each case that has none.

    A case has a `sample_id`, its `files`, its `voxels` and `case`, the hash of its content.
    With `perturbed`, it gets a row for each changed mask in place of one for its own.
    """
    changes = PERTURBATIONS if perturbed else (None,)
    method = digest([asdict(recipe), changes, code_digest(Path(__file__))])

    def one(case: Row) -> list[Row] | str:
        path = cache / f"{case['case']}-{method}.json"
        if (rows := read_cached_json(path)) is None:
            try:
                rows = _measure(case["files"], recipe, changes)
            except InputError as error:
                return str(error)
            write_json(path, rows)
        return [{"sample_id": case["sample_id"]} | row for row in rows]

    largest = max((case["voxels"] for case in cases), default=1)
    with ThreadPoolExecutor(threads_that_fit(threads, largest)) as pool:
        outcomes = list(progress(pool.map(one, cases), "Radiomics", len(cases)))
    rows = [row for outcome in outcomes if isinstance(outcome, list) for row in outcome]
    faults = zip(cases, outcomes, strict=True)
    table = pd.DataFrame(rows) if rows else pd.DataFrame(columns=["sample_id"])
    return table, [
        f"{case['sample_id']}: {fault}" for case, fault in faults if isinstance(fault, str)
    ]


def _measure(files: str, recipe: Recipe, changes: Sequence[str | None]) -> list[Row]:
    image, loaders = open_case(files, recipe.regions)
    rows: list[Row] = [{"perturbation": change} if change else {} for change in changes]
    for region, load in loaders.items():
        prefix, mask = f"{region}_" if region else "", load()
        for row, change in zip(rows, changes, strict=True):
            outcome, features = _features(image, mask, recipe, change)
            row[f"diagnostics_{prefix}outcome"] = outcome
            row |= {prefix + name: value for name, value in features.items()}
    return rows


def _features(
    image: sitk.Image, mask: sitk.Image, recipe: Recipe, change: str | None
) -> tuple[str, dict[str, float]]:
    pixels = sitk.GetArrayViewFromImage(mask)
    if pixels.all():
        return "whole_image", {}
    try:
        drawn = with_pixels(mask, perturb(pixels, change)) if change else mask
        parameters = recipe.parameters_at(image.GetSpacing())
        features = extract(image, drawn, parameters=parameters, engine=recipe.engine)
    except UnusableMask as error:
        return error.outcome, {}
    defined = {name: value for name, value in features.items() if np.isfinite(value)}
    return "ok" if len(defined) == len(features) else "partly_undefined", defined
