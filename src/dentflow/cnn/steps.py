"""Optimiser steps that stay within the GPU's memory."""

import copy
import logging
from collections.abc import Callable, Iterable, Sequence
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
        parameters = [{"params": list(group)} for group in groups]
        self.optimiser = torch.optim.AdamW(parameters, fused=True, **adamw)
        self._micro_batch: int | None = None

    def __call__(
        self, rates: Sequence[float], inputs: torch.Tensor, *others: torch.Tensor
    ) -> torch.Tensor:
        """Take a step, with a learning rate for each group. Return its loss."""
        for group, rate in zip(self.optimiser.param_groups, rates, strict=True):
            group["lr"] = float(rate)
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
