"""Steps as CUDA graphs. Launching a small network's kernels takes far longer than running them."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import torch

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recorded:
    graph: torch.cuda.CUDAGraph
    batch: list[torch.Tensor]
    loss: torch.Tensor

    @classmethod
    def of(cls, step: Callable[..., torch.Tensor], example: Sequence[torch.Tensor]) -> Self | None:
        """Recording runs nothing. None, if there is no room for it."""
        graph = torch.cuda.CUDAGraph()
        try:
            batch = [part.clone() for part in example]
            with torch.cuda.graph(graph):
                return cls(graph, batch, step(*batch))
        except torch.OutOfMemoryError:
            return None

    def replay(self, batch: Sequence[torch.Tensor]) -> torch.Tensor:
        for held, part in zip(self.batch, batch, strict=True):
            held.copy_(part)
        self.graph.replay()
        return self.loss.clone()


@contextmanager
def waits_for_gpu() -> Iterator[list[str]]:
    """Yield a list that ends up with the places where Python waited. No graph can hold those."""
    waits: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        try:
            yield waits
        finally:
            torch.cuda.set_sync_debug_mode("default")
    for warning in caught:
        if "called a synchronizing" in str(warning.message):
            waits.append(f"{warning.filename}:{warning.lineno}")
        elif "deterministic" in str(warning.message):
            log.warning(warning.message)
    if waits:
        log.info(f"Steps are not replayed as graphs, since {waits[0]} waits for the GPU")
