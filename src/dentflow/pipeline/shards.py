"""Sharing a cohort's cases out among extraction jobs."""

import math
import zlib
from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.cohort.cases import case_files
from dentflow.common.files import update_json

_VOXELS_PER_SHARD = 500_000_000
_CASES_PER_SHARD = 250


def write_shards(folder: Path, samples: pd.DataFrame, recipe: dict[str, Any]) -> dict[str, int]:
    """Return each shard's largest scan, in voxels. A changed case rewrites just its own shard."""
    wanted = max(samples["voxels"].sum() / _VOXELS_PER_SHARD, len(samples) / _CASES_PER_SHARD, 1)
    count = 2 ** math.ceil(math.log2(wanted))  # so that it seldom changes as the cohort grows
    cases = samples[["sample_id", "case", "voxels"]].assign(files=case_files(samples))
    shards = cases["sample_id"].map(lambda sample: str(zlib.crc32(sample.encode()) % count))
    for shard, own in cases.groupby(shards):
        update_json(folder / f"{shard}.json", {"recipe": recipe, "cases": own.to_dict("records")})
    return cases.groupby(shards)["voxels"].max().to_dict()
