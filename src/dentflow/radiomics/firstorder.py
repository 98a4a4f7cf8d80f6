"""First-order features, from the region's distinct values and their counts."""

import numpy as np


def distinct_values(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sorted distinct values, as floats of the image's own precision, and how often each occurs."""
    if values.dtype.kind in "iu" and values.itemsize <= 2:
        lowest = int(values.min())
        counts = np.bincount(np.subtract(values, lowest, dtype=np.intp))
        (present,) = np.nonzero(counts)
        return (present + lowest).astype(float), counts[present]
    distinct, counts = np.unique(values, return_counts=True)
    return (distinct if distinct.dtype == np.float32 else distinct.astype(float)), counts


def first_order(
    distinct: np.ndarray, counts: np.ndarray, level_counts: np.ndarray, voxel: float, shift: float
) -> dict[str, float]:
    values, ranks = distinct.astype(float, copy=False), counts.cumsum()
    total = ranks[-1]
    shares, level_shares = counts / total, level_counts / total
    p10, p25, median, p75, p90 = _percentiles(values, ranks, np.array([10, 25, 50, 75, 90]))
    mean = values @ shares
    offsets = values - mean
    squares = offsets * offsets
    variance = squares @ shares
    energy = np.square(values + shift) @ shares * total

    central = slice(np.searchsorted(values, p10), np.searchsorted(values, p90, side="right"))
    inner, weights = values[central], shares[central] / (shares[central].sum() or np.nan)
    return {
        "10Percentile": p10,
        "90Percentile": p90,
        "Energy": energy,
        "Entropy": -level_shares @ np.log2(level_shares),
        "InterquartileRange": p75 - p25,
        "Kurtosis": (squares * squares) @ shares / variance**2 if variance else 0,
        "Maximum": values[-1],
        "MeanAbsoluteDeviation": np.abs(offsets) @ shares,
        "Mean": mean,
        "Median": median,
        "Minimum": values[0],
        "Range": values[-1] - values[0],
        "RobustMeanAbsoluteDeviation": np.abs(inner - inner @ weights) @ weights
        if len(inner)
        else np.nan,
        "RootMeanSquared": np.sqrt(energy / total),
        "Skewness": (squares * offsets) @ shares / variance**1.5 if variance else 0,
        "StandardDeviation": np.sqrt(variance),
        "TotalEnergy": energy * voxel,
        "Uniformity": level_shares @ level_shares,
        "Variance": variance,
    }


def _percentiles(values: np.ndarray, ranks: np.ndarray, percents: np.ndarray) -> np.ndarray:
    place = (ranks[-1] - 1) * (percents / 100)
    below, above = (
        values[np.searchsorted(ranks, at(place), side="right")] for at in (np.floor, np.ceil)
    )
    share, step = place % 1, above - below
    # From the nearer end, as numpy does: the robust deviation tests values for equality with these.
    return np.where(share < 0.5, below + step * share, above - step * (1 - share))
