"""Fine-tuning a tapped backbone on a fixed schedule. No epoch is chosen, so that the patients
who are set aside can judge the result."""

import logging
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from dentflow.cnn.augment import render_views
from dentflow.cnn.device import has_bfloat16, mixed_precision, precision_name
from dentflow.cnn.pooling import pooled
from dentflow.cnn.resume import Resume
from dentflow.cnn.settings import PLAIN_VIEW, FineTuning
from dentflow.cnn.tapped import Tapped
from dentflow.cnn.train import Examples
from dentflow.images.store import PixelStore

log = logging.getLogger(__name__)
_SIDED_PACE = 0.5  # most labels do not depend on the side, so those weights learn more slowly


@dataclass(frozen=True)
class FineTuned:
    """Its logits are `(features - centre) @ weights + bias`."""

    weights: np.ndarray
    bias: np.ndarray
    centre: np.ndarray
    history: list[dict[str, Any]]


class _Head(nn.Module):
    """Linear, on normalised features. Some of its weights change sign for a mirrored image, so
    that mirroring does no harm where the label tells left from right."""

    def __init__(self, features: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.norm: Any = nn.BatchNorm1d(features, affine=False)
        self.dropout = nn.Dropout(dropout)
        self.shared, self.sided = (nn.Parameter(torch.zeros(features, classes)) for _ in range(2))
        self.bias = nn.Parameter(torch.zeros(classes))

    def forward(self, features: torch.Tensor, mirrored: torch.Tensor) -> torch.Tensor:
        # On few images there are too few steps to forget the statistics that it starts with.
        self.norm.momentum = max(0.1, 1 / (1 + int(self.norm.num_batches_tracked)))
        features = self.dropout(self.norm(features))
        sign = torch.where(mirrored, -_SIDED_PACE, _SIDED_PACE)[:, None]
        return features @ self.shared + sign * (features @ self.sided) + self.bias

    def unmirrored(self) -> Iterator[np.ndarray]:
        """Its weights, bias and centre for plain images."""
        spread = (self.norm.running_var + self.norm.eps).sqrt()
        weights = (self.shared + _SIDED_PACE * self.sided) / spread[:, None]
        return (
            each.detach().cpu().numpy() for each in (weights, self.bias, self.norm.running_mean)
        )


def fine_tune(
    network: Tapped,
    pixels: PixelStore,
    train: Examples,
    settings: FineTuning,
    seed: int,
    folder: Path,
) -> FineTuned:
    """Train `network` in place, under a new linear head. A killed job goes on from `folder`."""
    torch.manual_seed(seed)
    device, count = network.device, len(train.keys)
    bfloat16 = has_bfloat16(device)
    resume = Resume(folder, precision_name(device, bfloat16))
    labels = torch.tensor(train.labels, device=device)
    class_sizes = labels.bincount()
    class_weights = count / (len(class_sizes) * class_sizes)

    def features(keys: list[str], view: int) -> torch.Tensor:
        images = torch.from_numpy(pixels.read(keys)).to(device)
        images = render_views(images, keys, [view] * len(keys), settings.augmentation)
        with mixed_precision(device, bfloat16):
            layers = network(images)
        return torch.cat([block for layer in layers for block in pooled(layer)], dim=1)

    width = features([train.keys[0]], PLAIN_VIEW).shape[1]
    head = _Head(width, len(class_sizes), settings.dropout).to(device)
    learning = [
        parameter.requires_grad_()
        for name, parameter in network.model.named_parameters()
        if not any(part in name for part in settings.fixed)
    ]
    groups: list[dict[str, Any]] = [{"params": learning}, {"params": head.parameters()}]
    optimiser = torch.optim.AdamW(
        groups,
        betas=(0.9, 0.99),
        weight_decay=settings.weight_decay,
        fused=True,
    )
    epochs, steps = settings.epochs(count), math.ceil(count / settings.batch_size)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        [settings.rate, settings.head_rate],
        total_steps=epochs * steps,
        pct_start=0.3,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    scaler = torch.amp.GradScaler(enabled=device.type == "cuda")
    parts: list[Any] = [network.model, head, optimiser, schedule, scaler]
    history: list[dict[str, Any]] = []
    if saved := resume.load(device):
        for part, state in zip(parts, saved["parts"], strict=True):
            part.load_state_dict(state)
        history = saved["history"]
        log.info(f"Resuming after epoch {len(history)}")

    for epoch in range(len(history) + 1, epochs + 1):
        started, total = time.perf_counter(), torch.zeros((), device=device)
        for rows in np.array_split(np.random.default_rng([seed, epoch]).permutation(count), steps):
            keys, view = [train.keys[row] for row in rows], seed * epochs + epoch
            mirrored = [bool(settings.augmentation.mirrors(key, view)) for key in keys]
            logits = head(features(keys, view), torch.tensor(mirrored, device=device))
            loss = functional.cross_entropy(logits, labels[rows], class_weights)
            optimiser.zero_grad()
            scaler.scale(loss).backward()
            scaler.step(optimiser)
            scaler.update()
            schedule.step()
            total += loss.detach()
        record = {"epoch": epoch, "train_loss": total.item() / steps}
        record["seconds"] = time.perf_counter() - started
        log.info("Epoch {epoch}: loss {train_loss:.3f}, {seconds:.1f} s".format(**record))
        history.append(record | {"precision": resume.precision})
        if epoch < epochs:
            resume.save({"parts": [p.state_dict() for p in parts], "history": history}, device)

    resume.discard()
    network.model.requires_grad_(False)
    weights, bias, centre = head.unmirrored()
    return FineTuned(weights, bias, centre, history)
