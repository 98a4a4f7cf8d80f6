"""What a network makes of images, in a form that jobs without torch can read."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from dentflow.common.files import atomic


@dataclass(frozen=True)
class Described:
    """`averaged_…` is the mean over the TTA views."""

    logits: np.ndarray
    embeddings: np.ndarray
    maps: np.ndarray  # (images, classes, h, w)
    averaged_logits: np.ndarray
    averaged_embeddings: np.ndarray

    def maps_of(self, classes: np.ndarray) -> np.ndarray:
        """Each image's map for one class."""
        return self.maps[np.arange(len(self.maps)), classes]

    @classmethod
    def joined(cls, parts: list["Described"]) -> "Described":
        return cls(
            *(np.concatenate([getattr(p, field.name) for p in parts]) for field in fields(cls))
        )

    def save(self, path: Path, sample_ids: list[str]) -> None:
        with atomic(path) as temporary:
            np.savez(temporary, sample_id=sample_ids, **vars(self))

    @classmethod
    def load(cls, path: Path) -> tuple["Described", list[str]]:
        with np.load(path) as stored:
            arrays = (stored[field.name] for field in fields(cls))
            return cls(*arrays), stored["sample_id"].tolist()

    @staticmethod
    def maps_in(path: Path) -> dict[str, np.ndarray]:
        """Each sample's maps, without reading the far larger embeddings."""
        with np.load(path) as stored:
            return dict(zip(stored["sample_id"].tolist(), stored["maps"], strict=True))
