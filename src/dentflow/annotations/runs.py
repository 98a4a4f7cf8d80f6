"""COCO's masks: the lengths of runs outside and inside in turn, column by column."""

from collections.abc import Sequence

import numpy as np

from dentflow.common.errors import InputError

_DIGIT_BITS, _GOES_ON, _NEGATIVE = 5, 0b100000, 0b10000


def decode_runs(runs: Sequence[int] | str, width: int, height: int) -> np.ndarray:
    lengths = _unpacked(runs) if isinstance(runs, str) else list(runs)
    if sum(lengths) != width * height or min(lengths) < 0:
        raise InputError(f"its run-length mask does not cover {width}×{height} pixels")
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(width, height).T


def _unpacked(text: str) -> list[int]:
    """Signed numbers in base 32. From the fourth on, each is added to the one two before it."""
    lengths: list[int] = []
    number = bits = 0
    for digit in (ord(letter) - ord("0") for letter in text):
        number, bits = number + (digit % _GOES_ON << bits), bits + _DIGIT_BITS
        if not digit & _GOES_ON:
            number -= (1 << bits) * bool(digit & _NEGATIVE)
            lengths.append(number + (lengths[-2] if len(lengths) > 2 else 0))
            number = bits = 0
    return lengths
