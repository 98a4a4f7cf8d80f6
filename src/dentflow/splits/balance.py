"""Placing groups of samples into parts, so that each part gets its share of every class."""

import hashlib
from collections.abc import Mapping

import numpy as np
import pandas as pd


def place_groups(
    counts: pd.DataFrame, shares: Mapping[str, float], settled: Mapping[str, str], salt: str
) -> dict[str, str]:
    """Give each group (a row of class counts) a part; `settled` groups keep theirs.

    Groups that weigh much on some class tend to go first, each to the part that is emptiest for
    its classes. The randomness is a hash of `salt` and the name, so row order does not matter.
    """
    parts = list(shares)
    target = np.array(list(shares.values()))
    loads = dict(zip(counts.index, (counts / counts.sum()).fillna(0).to_numpy(), strict=True))
    filled = np.zeros((len(parts), counts.shape[1]))
    for group, part in settled.items():
        filled[parts.index(part)] += loads[group]

    def turn(group: str) -> float:
        return -loads[group].max() * (0.5 + _lot(salt, group))

    placed = dict(settled)
    for group in sorted(loads.keys() - placed.keys(), key=turn):
        load = loads[group]
        best = int(np.argmin((filled + load / 2) @ load / target))
        filled[best] += load
        placed[group] = parts[best]
    return placed


def stratified_folds(samples: pd.DataFrame, folds: int, salt: str) -> pd.Series:
    """Each row's fold, by `group` and `label`, for a split that is not stored."""
    shares = {str(fold): 1 / folds for fold in range(folds)}
    return samples["group"].map(place_groups(class_counts(samples), shares, {}, salt))


def draw_groups(samples: pd.DataFrame, count: int, salt: str) -> pd.DataFrame:
    """The samples of `count` groups, with about the same class shares as all.

    Each group's lot is fixed, so a small change to the cohort changes few of those drawn.
    """
    if samples.empty:
        return samples
    counts = class_counts(samples)
    classes = (counts / counts.sum()).idxmax(axis=1)
    lots = pd.Series([_lot(salt, group) for group in counts.index], counts.index)
    turns = (lots.groupby(classes).rank() - 1) / classes.map(classes.value_counts())
    order = counts.index[np.lexsort((lots, turns))]
    return samples[samples["group"].isin(order[:count])]


def _lot(salt: str, group: str) -> float:
    return int.from_bytes(hashlib.sha256(f"{salt}/{group}".encode()).digest()) / 2**256


def patients_in(groups: pd.DataFrame, patients: pd.Series) -> pd.Series:
    """For each column that marks some cases, how many patients have such a case."""
    return groups.groupby(patients.to_numpy()).any().sum()


def class_counts(samples: pd.DataFrame) -> pd.DataFrame:
    return samples.groupby(["group", "label"]).size().unstack(fill_value=0)
