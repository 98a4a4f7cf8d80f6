"""GLRLM, GLSZM and GLDM. Each counts things by grey level and size, so they share formulas."""

import numpy as np

from dentflow.radiomics.glcm import entropy
from dentflow.radiomics.levels import LevelGrid
from dentflow.radiomics.matrices import count_runs, find_zones

# Each statistic's name in (GLRLM, GLSZM, GLDM), in the order that `_statistics` returns them.
_NAMES = [
    ("ShortRunEmphasis", "SmallAreaEmphasis", "SmallDependenceEmphasis"),
    ("LongRunEmphasis", "LargeAreaEmphasis", "LargeDependenceEmphasis"),
    ("LowGrayLevelRunEmphasis", "LowGrayLevelZoneEmphasis", "LowGrayLevelEmphasis"),
    ("HighGrayLevelRunEmphasis", "HighGrayLevelZoneEmphasis", "HighGrayLevelEmphasis"),
    *(
        tuple(f"{size}{grey}GrayLevelEmphasis" for size in sizes)
        for grey in ("Low", "High")
        for sizes in (
            ("ShortRun", "SmallArea", "SmallDependence"),
            ("LongRun", "LargeArea", "LargeDependence"),
        )
    ),
    ("GrayLevelNonUniformity",) * 3,
    ("GrayLevelNonUniformityNormalized", "GrayLevelNonUniformityNormalized", ""),
    *(
        tuple(f"{size}NonUniformity{scale}" for size in ("RunLength", "SizeZone", "Dependence"))
        for scale in ("", "Normalized")
    ),
    ("RunPercentage", "ZonePercentage", ""),
    ("GrayLevelVariance",) * 3,
    ("RunVariance", "ZoneVariance", "DependenceVariance"),
    ("RunEntropy", "ZoneEntropy", "DependenceEntropy"),
]
_GLRLM, _GLSZM, _GLDM = zip(*_NAMES, strict=True)


def glrlm(grid: LevelGrid, step_lengths: np.ndarray | None) -> dict[str, float]:
    """With `step_lengths`, directions are merged into one matrix, weighted by them."""
    steps, longest = grid.steps(), max(grid.region.mask.shape)
    runs = count_runs(
        grid.cells, grid.starts, grid.lengths, steps @ grid.strides, grid.rank, longest
    )
    lengths = np.arange(1, np.flatnonzero(runs.any(axis=(0, 2))).max(initial=0) + 2)
    runs = runs[:, : len(lengths)].transpose(0, 2, 1).astype(float)
    runs[:, :, 0] = grid.counts - runs @ lengths  # the voxels that are in no longer run
    used = [
        run[:, 1:].any() or _spans_two(grid, step) for run, step in zip(runs, steps, strict=True)
    ]
    runs = runs[used]
    if step_lengths is not None and len(runs):
        runs = np.tensordot(step_lengths[used], runs, axes=1)[None]
    return _statistics(_GLRLM, runs, grid.levels, lengths)


def _spans_two(grid: LevelGrid, step: np.ndarray) -> bool:
    """Whether a line along `step` meets two voxels. PyRadiomics leaves out other directions."""
    voxels = np.argwhere(grid.region.mask)
    axis = int(np.flatnonzero(step)[0])
    lines = voxels - voxels[:, axis, None] * step[axis] * step
    return len(np.unique(lines, axis=0)) < len(voxels)


def glszm(grid: LevelGrid) -> dict[str, float]:
    steps = grid.steps()
    rows = steps[steps[:, :2].any(axis=1)] @ grid.strides
    levels, sizes = find_zones(grid.cells, grid.starts, grid.lengths, rows, grid.moving[2])
    occurs = np.bincount(sizes) > 0
    (distinct,) = np.nonzero(occurs)
    cells = (grid.rank[levels].astype(int) - 1) * len(distinct) + (occurs.cumsum() - 1)[sizes]
    shape = (1, len(grid.levels), len(distinct))
    zones = np.bincount(cells, minlength=shape[1] * shape[2]).reshape(shape)
    return _statistics(_GLSZM, zones, grid.levels, distinct)


def gldm(grid: LevelGrid, dependences: np.ndarray) -> dict[str, float]:
    sizes = np.arange(1, dependences.shape[1] + 1)  # a voxel depends on itself too
    return _statistics(_GLDM, dependences[None], grid.levels, sizes)


def _statistics(
    names: tuple[str, ...], counts: np.ndarray, levels: np.ndarray, sizes: np.ndarray
) -> dict[str, float]:
    """From counts (direction, level, size), averaged over directions."""
    if len(counts) == 0:
        return dict.fromkeys(sorted(filter(None, names)), np.nan)
    i, j = levels.astype(float), sizes.astype(float)
    total = counts.sum(axis=(1, 2))
    p = counts / total[:, None, None]
    by_level, by_size = p.sum(axis=2), p.sum(axis=1)
    small, large, low, high = 1 / j**2, j**2, 1 / i**2, i**2
    small_by_level, large_by_level = p @ small, p @ large
    level_evenness, size_evenness = (by_level**2).sum(axis=1), (by_size**2).sum(axis=1)
    mean_size = by_size @ j
    values = [
        by_size @ small,
        by_size @ large,
        by_level @ low,
        by_level @ high,
        small_by_level @ low,
        large_by_level @ low,
        small_by_level @ high,
        large_by_level @ high,
        level_evenness * total,
        level_evenness,
        size_evenness * total,
        size_evenness,
        1 / mean_size,
        (by_level * (i - (by_level @ i)[:, None]) ** 2).sum(axis=1),
        (by_size * (j - mean_size[:, None]) ** 2).sum(axis=1),
        entropy(p),
    ]
    named = zip(names, np.mean(values, axis=1), strict=True)
    return dict(sorted((name, value) for name, value in named if name))
