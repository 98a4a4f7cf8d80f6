"""Optimiser steps: within the GPU's memory, and without leaving it idle."""

import copy
import logging
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from dentflow.cnn.resume import generator

log = logging.getLogger(__name__)


class Stepper:
    """AdamW on `loss(body(inputs), *others)`, for batches `(inputs, *others)` on the device.

    The body must treat each image alone and draw no random number, so that it can take a batch in
    parts. What looks at the whole batch, or draws, belongs to the `head`, which `loss` calls.
    """

    def __init__(
        self,
        body: Callable[[torch.Tensor], torch.Tensor],
        head: nn.Module,
        loss: Callable[..., torch.Tensor],
        groups: Sequence[Iterable[nn.Parameter]],
        **adamw: Any,
    ) -> None:
        self.body, self.head, self.loss = body, head, loss
        self.device = next(head.parameters()).device
        self.optimiser = torch.optim.AdamW(
            [{"params": list(group)} for group in groups],
            fused=True,
            capturable=self.device.type == "cuda",
            **adamw,
        )
        self._rates = torch.zeros(len(groups), device=self.device)  # a recorded step reads them
        self._micro_batch: int | None = None
        self._recorded: dict[int, _Recorded | None] = {}  # by the batch's size

    def __call__(self, rates: Sequence[float], *batch: torch.Tensor) -> torch.Tensor:
        """Take a step, with a learning rate for each group. Return its loss."""
        for group, held, rate in zip(self.optimiser.param_groups, self._rates, rates, strict=True):
            group["lr"] = held.fill_(rate)
        size = len(batch[0])
        if recorded := self._recorded.get(size):
            return recorded.replay(batch)
        if self.device.type != "cuda" or size in self._recorded:
            return self._step_within_memory(*batch)
        with _waits_for_gpu() as waits:
            loss = self._step_within_memory(*batch)
        self._recorded[size] = None if waits else _Recorded.of(self._step, batch)
        return loss

    def _step_within_memory(self, inputs: torch.Tensor, *others: torch.Tensor) -> torch.Tensor:
        random, head = generator(self.device).get_rng_state(), copy.deepcopy(self.head.state_dict())
        while True:
            try:
                loss = self._gradients(inputs, *others)
                break
            except torch.OutOfMemoryError:
                if self._micro_batch == 1:
                    raise
            self._micro_batch = max(1, (self._micro_batch or len(inputs)) // 2)
            log.info(f"The GPU's memory is short: going on with {self._micro_batch} images a pass")
            generator(self.device).set_rng_state(random)
            self.head.load_state_dict(head)
        self.optimiser.step()
        return loss

    def _step(self, *batch: torch.Tensor) -> torch.Tensor:
        loss = self._gradients(*batch)
        self.optimiser.step()
        return loss

    def _gradients(self, inputs: torch.Tensor, *others: torch.Tensor) -> torch.Tensor:
        self.optimiser.zero_grad()
        if self._micro_batch is None:
            features = self.body(inputs)
        else:
            features = torch.cat(
                [
                    checkpoint(self.body, part, use_reentrant=False, preserve_rng_state=False)
                    for part in inputs.split(self._micro_batch)
                ]
            )
        loss = self.loss(features, *others)
        loss.backward()
        return loss.detach()


@dataclass(frozen=True)
class _Recorded:
    """A step as a CUDA graph. Launching a small network's kernels one by one takes far longer than
    running them."""

    graph: torch.cuda.CUDAGraph
    batch: list[torch.Tensor]
    loss: torch.Tensor

    @classmethod
    def of(
        cls, step: Callable[..., torch.Tensor], example: Sequence[torch.Tensor]
    ) -> "_Recorded | None":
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
def _waits_for_gpu() -> Iterator[list[str]]:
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
