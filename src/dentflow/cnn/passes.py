"""Taking many images through a network, a few at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")


def batches(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def in_passes(work: Callable[[Any], Result], items: Any, size: int) -> list[Result]:
    """The work's result for each `size` items in turn, or for fewer if the GPU has no room."""
    results, done = [], 0
    while done < len(items):
        some = items[done : done + size]
        try:
            results.append(work(some))
            done += len(some)
        except torch.OutOfMemoryError:
            if len(some) == 1:
                raise
            size = len(some) // 2
    return results
