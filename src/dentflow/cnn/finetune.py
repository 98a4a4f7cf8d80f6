"""Fine-tuning a tapped backbone on a fixed schedule. No epoch is chosen, so that the patients
who are set aside can judge the result."""

import logging
import math
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from dentflow.cnn.augment import render_views
from dentflow.cnn.device import has_bfloat16, mixed_precision, precision_name, to_device
from dentflow.cnn.pooling import pooled
from dentflow.cnn.resume import Resume
from dentflow.cnn.settings import FineTuning
from dentflow.cnn.steps import Stepper
from dentflow.cnn.tapped import Tapped
from dentflow.cnn.train import Examples
from dentflow.images.store import PixelStore

log = logging.getLogger(__name__)
_SIDED_PACE = 0.5  # most labels do not depend on the side, so those weights learn more slowly


class _Head(nn.Module):
    """Linear, on normalised features. Some of its weights change sign for a mirrored image, so
    that mirroring does no harm where the label tells left from right."""

    def __init__(self, features: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.shared, self.sided = (nn.Parameter(torch.zeros(features, classes)) for _ in range(2))
        self.bias = nn.Parameter(torch.zeros(classes))

    def forward(self, features: torch.Tensor, mirrored: torch.Tensor) -> torch.Tensor:
        normalised = functional.batch_norm(features, None, None, training=True)
        features = self.dropout(normalised)
        sign = torch.where(mirrored, -_SIDED_PACE, _SIDED_PACE)[:, None]
        return features @ self.shared + sign * (features @ self.sided) + self.bias


def fine_tune(
    network: Tapped,
    pixels: PixelStore,
    train: Examples,
    settings: FineTuning,
    seed: int,
    folder: Path,
) -> list[dict[str, Any]]:
    """Train `network` in place, under a head that serves only this. Return a record for each epoch.

    A killed job goes on from `folder`.
    """
    torch.manual_seed(seed)
    device, count = network.device, len(train.keys)
    bfloat16 = has_bfloat16(device)
    resume = Resume(folder, precision_name(bfloat16))
    criterion = train.loss(device)
    labels = criterion.targets(train.on(device))

    def features(images: torch.Tensor) -> torch.Tensor:
        with mixed_precision(device, bfloat16):
            layers = network(images)
        return torch.cat([block for layer in layers for block in pooled(layer)], dim=1)

    def loss(features: torch.Tensor, mirrored: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        return criterion(head(features, mirrored), labels)

    def batch(rows: np.ndarray, view: int) -> tuple[torch.Tensor, ...]:
        keys = [train.keys[row] for row in rows]
        images = to_device(pixels.read(keys), device)
        mirrored = np.array([settings.augmentation.mirrors(key, view) for key in keys])
        return (
            render_views(images, keys, [view] * len(keys), settings.augmentation),
            to_device(mirrored, device),
            labels[to_device(rows, device)],
        )

    width = features(to_device(pixels.read(train.keys[:1]), device)).shape[1]
    head = _Head(width, len(criterion.weights), settings.dropout).to(device)
    learning = [
        parameter.requires_grad_()
        for name, parameter in network.model.named_parameters()
        if not any(part in name for part in settings.fixed)
    ]
    step = Stepper(
        features,
        head,
        loss,
        [learning, head.parameters()],
        betas=(0.9, 0.99),
        weight_decay=settings.weight_decay,
    )
    epochs, steps = settings.epochs(count), math.ceil(count / settings.batch_size)
    paces = _one_cycle(epochs * steps).reshape(epochs, steps)
    parts: list[Any] = [network.model, head, step.optimiser]
    history: list[dict[str, Any]] = []
    if saved := resume.load(device):
        for part, state in zip(parts, saved["parts"], strict=True):
            part.load_state_dict(state)
        history = saved["history"]
        log.info(f"Resuming after epoch {len(history)}")

    for epoch in range(len(history) + 1, epochs + 1):
        started, total = time.perf_counter(), torch.zeros((), device=device)
        order = np.random.default_rng([seed, epoch]).permutation(count)
        for rows, pace in zip(np.array_split(order, steps), paces[epoch - 1], strict=True):
            rates = pace * settings.rate, pace * settings.head_rate
            total += step(rates, *batch(rows, seed * epochs + epoch))
        record = {"epoch": epoch, "train_loss": total.item() / steps}
        record["seconds"] = time.perf_counter() - started
        log.info("Epoch {epoch}: loss {train_loss:.3f}, {seconds:.1f} s".format(**record))
        history.append(record | {"precision": resume.precision})
        if epoch < epochs:
            resume.save({"parts": [p.state_dict() for p in parts], "history": history}, device)

    resume.discard()
    network.model.requires_grad_(False)
    return history


def _one_cycle(steps: int) -> np.ndarray:
    """Each step's share of the highest learning rate."""
    return np.interp(range(steps), [0, max(0.3 * steps - 1, 0), steps - 1], [1 / 25, 1, 0])
