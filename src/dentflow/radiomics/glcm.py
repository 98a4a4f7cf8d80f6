"""Features of the grey level co-occurrence matrix, averaged over directions."""

import numpy as np

from dentflow.radiomics.levels import LevelGrid
from dentflow.radiomics.matrices import count_pairs

# PyRadiomics adds this to a product of marginals, which shows in MCC when a level is very rare.
_EPSILON = np.spacing(1)
_CELLS_PER_PASS = 2_000_000


def glcm(
    grid: LevelGrid, steps: np.ndarray, symmetric: bool, weights: np.ndarray | None
) -> dict[str, float]:
    """With `weights`, the directions are merged into one matrix first."""
    pairs = count_pairs(grid.cells, grid.starts, grid.lengths, steps @ grid.strides, grid.rank)
    if weights is not None:
        pairs = np.tensordot(weights, pairs, axes=1)[None]
    (used,) = np.nonzero(pairs.any(axis=(1, 2)))
    if len(used) == 0:  # no two voxels touch
        return dict.fromkeys(_features(np.ones((1, 1, 1)), grid.levels[:1]), np.nan)
    parts = []
    for some in np.array_split(used, min(len(used), 1 + pairs.size // _CELLS_PER_PASS)):
        counts = pairs[some].astype(float)
        parts.append(
            _features(counts + counts.transpose(0, 2, 1) if symmetric else counts, grid.levels)
        )
    means = np.hstack([list(part.values()) for part in parts]).mean(axis=1)
    return dict(zip(parts[0], means, strict=True))


def entropy(shares: np.ndarray) -> np.ndarray:
    """In bits, for each index of the first axis."""
    shares = shares.reshape(len(shares), -1)
    return -(shares * np.log2(shares, out=np.zeros_like(shares), where=shares > 0)).sum(axis=1)


def _features(counts: np.ndarray, levels: np.ndarray) -> dict[str, np.ndarray]:
    p = counts / counts.sum(axis=(1, 2), keepdims=True)
    top, i = levels[-1], levels.astype(float)
    rows, columns = p.sum(axis=2), p.sum(axis=1)
    row_mean, column_mean = rows @ i, columns @ i
    row_offset, column_offset = i - row_mean[:, None], i - column_mean[:, None]
    row_variance = (rows * row_offset**2).sum(axis=1)
    spread = np.sqrt(row_variance * (columns * column_offset**2).sum(axis=1))
    covariance = (row_offset[:, None, :] @ p @ column_offset[:, :, None]).ravel()

    sums = _marginal(p, levels[:, None] + levels, 2 * top + 1)
    gaps = _marginal(p, np.abs(levels[:, None] - levels), top)
    k = np.arange(top, dtype=float)
    gap_mean, sum_mean = gaps @ k, row_mean + column_mean
    sum_offset = np.arange(2 * top + 1) - sum_mean[:, None]
    tendency = sums * sum_offset * sum_offset

    joint, row_entropy, column_entropy = entropy(p), entropy(rows), entropy(columns)
    information = (row_entropy + column_entropy - joint).clip(0)
    larger_entropy = np.maximum(row_entropy, column_entropy)
    return {
        "Autocorrelation": p @ i @ i,
        "ClusterProminence": (tendency * sum_offset * sum_offset).sum(axis=1),
        "ClusterShade": (tendency * sum_offset).sum(axis=1),
        "ClusterTendency": tendency.sum(axis=1),
        "Contrast": gaps @ k**2,
        "Correlation": np.divide(covariance, spread, out=np.ones(len(p)), where=spread > 0),
        "DifferenceAverage": gap_mean,
        "DifferenceEntropy": entropy(gaps),
        "DifferenceVariance": (gaps * (k - gap_mean[:, None]) ** 2).sum(axis=1),
        "Id": gaps @ (1 / (1 + k)),
        "Idm": gaps @ (1 / (1 + k**2)),
        "Idmn": gaps @ (1 / (1 + (k / top) ** 2)),
        "Idn": gaps @ (1 / (1 + k / top)),
        "Imc1": -information / np.where(larger_entropy > 0, larger_entropy, 1),
        "Imc2": np.sqrt(-np.expm1(-2 * information)),
        "InverseVariance": gaps[:, 1:] @ (1 / k[1:] ** 2),
        "JointAverage": row_mean,
        "JointEnergy": np.einsum("dij,dij->d", p, p),
        "JointEntropy": joint,
        "MCC": _maximal_correlation(p, rows, columns),
        "MaximumProbability": p.max(axis=(1, 2)),
        "SumAverage": sum_mean,
        "SumEntropy": entropy(sums),
        "SumSquares": row_variance,
    }


def _marginal(p: np.ndarray, bins: np.ndarray, size: int) -> np.ndarray:
    places = bins.ravel() + size * np.arange(len(p))[:, None]
    return np.bincount(places.ravel(), p.ravel(), size * len(p)).reshape(len(p), size)


def _maximal_correlation(p: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The second singular value of the normalised matrix."""
    if p.shape[1] < 2:
        return np.ones(len(p))
    normalised = p / np.sqrt(rows[:, :, None] * columns[:, None, :] + _EPSILON)
    return np.sqrt(np.linalg.eigvalsh(normalised @ normalised.transpose(0, 2, 1))[:, -2].clip(0))
