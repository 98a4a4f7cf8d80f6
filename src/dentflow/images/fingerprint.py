"""A short hash that survives re-encoding and resizing, and from which no picture can be made."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy.fft import dctn

_SIDE, _LOW, _HIGH = 64, 4, 20  # the lowest frequencies are alike in all teeth
_MOST_DIFFERENT_BITS = 24  # of 256; strangers differ in about half


def fingerprint(thumbnail: np.ndarray) -> str:
    small = Image.fromarray(thumbnail).convert("F").resize((_SIDE, _SIDE))
    return np.packbits(dctn(np.asarray(small))[_LOW:_HIGH, _LOW:_HIGH] > 0).tobytes().hex()


def are_among(fingerprints: Sequence[str], known: Sequence[str]) -> list[bool]:
    def words(texts: Sequence[str]) -> np.ndarray:
        return np.frombuffer(bytes.fromhex("".join(texts)), np.uint64).reshape(-1, 4)

    others = words(known)
    distances = (np.bitwise_count(others ^ case).sum(axis=1) for case in words(fingerprints))
    return [bool((bits <= _MOST_DIFFERENT_BITS).any()) for bits in distances]
