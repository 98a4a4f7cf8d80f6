"""Sharing a cohort's cases out among jobs, so that a changed case redoes only its own share."""

import math
import zlib
from collections.abc import Iterator

import pandas as pd


def shards(samples: pd.DataFrame, wanted: float) -> Iterator[tuple[int, pd.DataFrame]]:
    count = 2 ** math.ceil(math.log2(max(wanted, 1)))  # so that it seldom changes as a cohort grows
    numbers = samples["sample_id"].map(lambda sample: zlib.crc32(sample.encode()) % count)
    return iter(samples.groupby(numbers))
