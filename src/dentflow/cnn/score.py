"""Scoring images with a trained network."""

from collections.abc import Sequence

import numpy as np
import torch

from dentflow.cnn.augment import PLAIN_VIEW
from dentflow.cnn.gradcam import grad_cam
from dentflow.cnn.sources import Stream, batches

_BATCH_SIZE = 32


@torch.no_grad()
def score_images(source: Stream, keys: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return logits (images, classes) and Grad-CAM maps (images, classes, h, w)."""
    network, logits, maps = source.network, [], []
    for batch in batches(keys, _BATCH_SIZE):
        feature_map = network.feature_map(source.activations(batch, [PLAIN_VIEW] * len(batch)))
        logits.append(network.head(network.pool(feature_map)))
        targets = torch.arange(len(network.classes), device=network.device)
        per_class = [grad_cam(network, feature_map, t.expand(len(batch))) for t in targets]
        maps.append(torch.stack(per_class, dim=1))
    return torch.cat(logits).cpu().numpy(), torch.cat(maps).half().cpu().numpy()
