"""Optimiser steps within the GPU's memory, and without leaving it idle."""

import copy
import logging
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from dentflow.cnn.graphs import Recorded, waits_for_gpu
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
        parameters = [{"params": list(group)} for group in groups]
        self._is_on_gpu = next(head.parameters()).is_cuda
        self.optimiser = torch.optim.AdamW(
            parameters, fused=True, capturable=self._is_on_gpu, **adamw
        )
        self._rates = torch.zeros(len(groups), device="cuda" if self._is_on_gpu else "cpu")
        self._recorded: dict[int, Recorded | None] = {}  # by the batch's size
        self._micro_batch: int | None = None

    def __call__(self, rates: Sequence[float], *batch: torch.Tensor) -> torch.Tensor:
        """Take a step, with a learning rate for each group. Return its loss."""
        for group, held, rate in zip(self.optimiser.param_groups, self._rates, rates, strict=True):
            # A graph would keep a plain number as it was when recorded.
            group["lr"] = held.fill_(rate) if self._is_on_gpu else float(rate)
        size = len(batch[0])
        if recorded := self._recorded.get(size):
            return recorded.replay(batch)
        if not self._is_on_gpu or size in self._recorded:
            return self._step_within_memory(*batch)
        with waits_for_gpu() as waits:
            loss = self._step_within_memory(*batch)
        self._recorded[size] = None if waits else Recorded.of(self._step, batch)
        return loss

    def _step(self, *batch: torch.Tensor) -> torch.Tensor:
        loss = self._gradients(*batch)
        self.optimiser.step()
        return loss

    def _step_within_memory(self, inputs: torch.Tensor, *others: torch.Tensor) -> torch.Tensor:
        random = generator(inputs.device)
        random_state, head_state = random.get_rng_state(), copy.deepcopy(self.head.state_dict())
        while True:
            try:
                loss = self._gradients(inputs, *others)
                break
            except torch.OutOfMemoryError:
                if self._micro_batch == 1:
                    raise
            self._micro_batch = max(1, (self._micro_batch or len(inputs)) // 2)
            log.info(f"The GPU's memory is short: going on with {self._micro_batch} images a pass")
            random.set_rng_state(random_state)
            self.head.load_state_dict(head_state)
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
