"""Features of the neighbouring grey tone difference matrix."""

import numpy as np

from dentflow.radiomics.levels import LevelGrid

_COARSENESS_OF_A_FLAT_REGION = 1e6


def ngtdm(grid: LevelGrid, differences: np.ndarray) -> dict[str, float]:
    voxels, count = grid.region.voxels, len(grid.levels)
    i, p = grid.levels.astype(float), grid.counts / voxels
    gaps, both = np.abs(i[:, None] - i), p[:, None] + p
    weighted, total = p * differences, differences.sum()
    contrasts = np.abs((i * p)[:, None] - i * p).sum()
    return {
        "Busyness": weighted.sum() / contrasts if contrasts else 0,
        "Coarseness": 1 / weighted.sum() if total else _COARSENESS_OF_A_FLAT_REGION,
        "Complexity": (gaps * (weighted[:, None] + weighted) / both).sum() / voxels,
        "Contrast": p @ gaps**2 @ p * total / (voxels * count * (count - 1)) if count > 1 else 0,
        "Strength": (both * gaps**2).sum() / total if total else 0,
    }
