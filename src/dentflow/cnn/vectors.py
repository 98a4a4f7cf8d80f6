"""Pooled features of images, in a form that jobs without torch can read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from dentflow.common.files import atomic

# What the vectors are of: the pretrained backbones on the whole image, or on its drawn region;
# the network that a fold fine-tuned; and the last layer of one pretrained backbone.
FROZEN, REGION, NETWORK, LAST_LAYER = "frozen", "region", "network", "last_layer"


@dataclass(frozen=True)
class Vectors:
    samples: Sequence[str]
    values: np.ndarray
    blocks: Sequence[int]  # how many features each layer and kind of pooling gave

    @classmethod
    def joined(cls, parts: Sequence["Vectors"]) -> "Vectors":
        samples = [sample for part in parts for sample in part.samples]
        return cls(samples, np.concatenate([part.values for part in parts]), parts[0].blocks)

    def of(self, cases: pd.Index) -> np.ndarray:
        return self.values[pd.Series(range(len(self.samples)), self.samples).loc[cases]]


def join_by_name(parts: Sequence[Mapping[str, Vectors]]) -> dict[str, Vectors]:
    names = dict.fromkeys(name for part in parts for name in part)
    return {name: Vectors.joined([p[name] for p in parts if name in p]) for name in names}


def save_vectors(path: Path, named: Mapping[str, Vectors]) -> None:
    arrays = {
        f"{name}.{field}": value
        for name, vectors in named.items()
        for field, value in vars(vectors).items()
    }
    with atomic(path) as temporary:
        np.savez(temporary, **arrays)


def load_vectors(path: Path) -> dict[str, Vectors]:
    with np.load(path) as stored:
        return {
            name: Vectors(
                stored[f"{name}.samples"].tolist(),
                stored[f"{name}.values"],
                stored[f"{name}.blocks"].tolist(),
            )
            for name in dict.fromkeys(key.partition(".")[0] for key in stored)
        }
