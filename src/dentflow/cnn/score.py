"""Scoring images with a trained network."""

from collections.abc import Sequence
from functools import partial

import torch

from dentflow.cnn.described import Described
from dentflow.cnn.gradcam import grad_cam
from dentflow.cnn.passes import in_passes
from dentflow.cnn.settings import PLAIN_VIEW
from dentflow.cnn.sources import Stream

_BATCH_SIZE = 32


def describe_images(source: Stream, keys: Sequence[str], tta: Stream | None = None) -> Described:
    """Without `tta`, the source of the fixed views, the averages are just the plain view."""
    describe = partial(_describe, source, tta)
    return Described.joined(in_passes(describe, keys, _BATCH_SIZE))


@torch.no_grad()
def _describe(source: Stream, tta: Stream | None, keys: Sequence[str]) -> Described:
    network = source.network
    activations = source.activations(keys, [PLAIN_VIEW] * len(keys))
    feature_map = network.feature_map(activations)
    views = [network.pool(feature_map)]
    if tta is not None:
        views += [
            network.embed(tta.activations(keys, [v] * len(keys))) for v in range(tta.view_count)
        ]
    maps = grad_cam(network, activations, feature_map)
    plain, averaged = views[0], torch.stack(views).mean(dim=0)
    parts = network.head(plain), plain, maps, network.head(averaged), averaged
    return Described(*(part.cpu().numpy() for part in parts))
