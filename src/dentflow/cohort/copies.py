"""The duplicate audit: keypoints vote for candidates, and the aligned pixels decide."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd

from dentflow.common.console import progress
from dentflow.common.digests import code_digest
from dentflow.common.files import atomic, read_cached_json, write_json
from dentflow.common.paths import THUMBNAIL
from dentflow.images.keypoints import (
    MIRRORED,
    Keypoints,
    agreement,
    alignment,
    find_keypoints,
    unit_descriptors,
)
from dentflow.images.store import PixelStore

LEAST_AGREEMENT = 0.55
_VOTERS = 100  # keypoints of each image
_DIMENSIONS = 32
_NEIGHBOURS = 8
_CANDIDATES = 4
_LEAST_VOTE = 0.05
_IMAGES_FOR_PROJECTION = 200
_KD_TREES: dict[str, Any] = {"algorithm": 1, "trees": 2}
_COLUMNS = {"key": str, "other_key": str, "agreement": float}
NO_COPIES = pd.DataFrame(columns=list(_COLUMNS)).astype(_COLUMNS)


def find_copies(keys: Sequence[str], folder: Path, threads: int = 1) -> pd.DataFrame:
    """Pairs of content keys that show one picture. Only new images are searched for."""
    audit, present = _Audit(dict.fromkeys(keys, folder)), set(keys)
    path = folder / f"copies-{audit.version}.json"
    state = read_cached_json(path) or {"searched": [], "pairs": []}
    pairs = [pair for pair in state["pairs"] if present >= set(pair[:2])]
    # Two copies may have been linked only through one that has left.
    bereft = {key for pair in state["pairs"] if not present >= set(pair[:2]) for key in pair[:2]}
    new = sorted(present - (set(state["searched"]) - bereft))
    if new and len(keys) > 1:
        known = {tuple(pair[:2]) for pair in pairs}
        pairs += _search(audit, new, lambda pair: pair not in known, threads)
        write_json(path, {"searched": list(keys), "pairs": pairs})
    return pd.DataFrame(sorted(pairs), columns=list(_COLUMNS)).astype(_COLUMNS)


def copies_from(
    new: Mapping[str, Path], known: Mapping[str, Path], threads: int = 1
) -> dict[str, str]:
    """The known key of each new picture that is a copy. Keys map to their pixel folders."""
    audit = _Audit({**new, **known})
    pairs = _search(
        audit, sorted(audit.folders), lambda p: (p[0] in known) != (p[1] in known), threads
    )
    return dict(sorted(pair[:2], key=known.__contains__) for pair in pairs)


def _search(
    audit: "_Audit", keys: Sequence[str], is_wanted: Callable[[tuple[str, str]], bool], threads: int
) -> list[list[Any]]:
    """The copies of these keys among all of the audit's, each with its agreement."""
    cv2.setNumThreads(1)
    with ThreadPoolExecutor(threads) as pool:
        list(progress(pool.map(audit.add_keypoints, keys), "Finding keypoints", len(keys)))
        index = _VoteIndex(list(audit.folders), audit)
        candidates = zip(keys, pool.map(index.candidates, keys), strict=True)
        pairs = {
            (min(key, other), max(key, other)) for key, others in candidates for other in others
        }
        untested = sorted(filter(is_wanted, pairs))
        scores = progress(
            pool.map(audit.agreement, untested), "Checking look-alikes", len(untested)
        )
        return [
            [*p, score]
            for p, score in zip(untested, scores, strict=True)
            if score >= LEAST_AGREEMENT
        ]


class _Audit:
    def __init__(self, folders: Mapping[str, Path]) -> None:
        self.folders, self.version = folders, code_digest(Path(__file__))

    def thumbnail(self, key: str) -> np.ndarray:
        return PixelStore(self.folders[key], THUMBNAIL).load(key)

    def _stored(self, key: str) -> np.ndarray:
        path = self.folders[key] / f"keypoints-{self.version}" / f"{key}.npy"
        try:
            return np.load(path)
        except (OSError, ValueError, EOFError):  # absent or damaged
            keypoints = find_keypoints(self.thumbnail(key))
            stored = np.hstack([keypoints.places.view(np.uint8), keypoints.descriptors])
            with atomic(path) as temporary:
                np.save(temporary, stored)
            return stored

    def add_keypoints(self, key: str) -> None:
        """It returns none, so that a whole cohort's are never in memory at once."""
        self._stored(key)

    def keypoints(self, key: str) -> Keypoints:
        places, descriptors = np.split(self._stored(key), [8], axis=1)
        return Keypoints(places.copy().view(np.float32), descriptors)

    def agreement(self, pair: tuple[str, str]) -> float:
        matrix = alignment(*map(self.keypoints, pair))
        first, second = pair
        if matrix is None:
            return 0.0
        return agreement(self.thumbnail(first), self.thumbnail(second), matrix)


class _VoteIndex:
    """The strongest descriptors of all images, shortened, in k-d trees."""

    def __init__(self, keys: Sequence[str], audit: _Audit) -> None:
        self.keys = keys
        sample = np.vstack([_voters(audit.keypoints(key)) for key in keys[:_IMAGES_FOR_PROJECTION]])
        sample = sample - sample.sum(axis=0) / max(1, len(sample))
        projection = np.linalg.eigh(sample.T @ sample)[1][:, -_DIMENSIONS:].astype(np.float32)
        self.voters = np.empty((len(keys) * _VOTERS, _DIMENSIONS), np.float32)
        self.rows, end = {}, 0
        for key in keys:
            voters = _voters(audit.keypoints(key)) @ projection
            self.rows[key], end = slice(end, end + len(voters)), end + len(voters)
            self.voters[self.rows[key]] = voters
        self.owners = np.repeat(
            np.arange(len(keys), dtype=np.int32), [r.stop - r.start for r in self.rows.values()]
        )
        cv2.setRNGSeed(0)
        self.trees = cv2.flann.Index(self.voters[:end], _KD_TREES) if end > _NEIGHBOURS else None

    def candidates(self, key: str) -> list[str]:
        rows = self.rows[key]
        if self.trees is None or rows.start == rows.stop:
            return []
        neighbours, distances = self.trees.knnSearch(
            self.voters[rows], _NEIGHBOURS, params={"checks": 48}
        )
        # A match counts by how far it stands out, so what many images share counts for little.
        votes = _LEAST_VOTE + (1 - (distances + 1e-4) / (distances[:, -1:] + 1e-4)) ** 2
        others = (neighbours < rows.start) | (neighbours >= rows.stop)
        owners, voted = np.unique(self.owners[neighbours[others].astype(int)], return_inverse=True)
        totals = np.bincount(voted, votes[others])
        return [
            self.keys[owner] for owner in owners[np.argsort(-totals, kind="stable")[:_CANDIDATES]]
        ]


def _voters(keypoints: Keypoints) -> np.ndarray:
    """Descriptors turned to one handedness, so that a mirrored copy has the same ones."""
    descriptors = unit_descriptors(keypoints.descriptors[:_VOTERS])
    leaning = descriptors[:, :64].sum(axis=1) > descriptors[:, 64:].sum(axis=1)
    return np.where(leaning[:, None], descriptors, descriptors[:, MIRRORED])
