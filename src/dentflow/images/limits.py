"""The largest images that are read. Each is checked on a header, before memory is taken."""

import math
from collections.abc import Sequence

from dentflow.common.errors import InputError

MAX_PIXELS = 80_000_000
MAX_VOXELS = 2_000_000_000


def check_radiograph(width: int, height: int, frames: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"its {width}×{height} pixels are over the limit of {MAX_PIXELS:,}")
    if frames > 1:
        raise InputError(f"it holds {frames} frames; save the radiograph as a file of its own")


def check_voxels(size: Sequence[int], subject: str = "it") -> None:
    if math.prod(size) > MAX_VOXELS:
        raise InputError(
            f"{subject} has {'×'.join(map(str, size))} voxels; the limit is {MAX_VOXELS:,}"
        )
