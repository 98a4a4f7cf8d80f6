"""Cutting labels that have an order into a lower and a higher half."""

from collections.abc import Callable

import numpy as np
import pandas as pd


def halves(values: pd.Series, name: Callable[[float], str]) -> pd.DataFrame:
    """Which cases are in each, for the evenest cut. A model needs some of both to learn from."""
    steps, counts = np.unique(values, return_counts=True)
    cut = steps[np.abs(counts.cumsum() - len(values) / 2).argmin()]
    return pd.DataFrame({f"up to {name(cut)}": values <= cut, f"over {name(cut)}": values > cut})
