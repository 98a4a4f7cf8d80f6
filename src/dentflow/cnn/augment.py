"""Rendering augmented views."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from dentflow.cnn.device import to_device
from dentflow.cnn.settings import Augmentation


def render_views(
    images: torch.Tensor, keys: Sequence[str], views: Sequence[int], settings: Augmentation
) -> torch.Tensor:
    """Give image i of (n, h, w) its view `views[i]`. In training, view 0 is the image itself."""
    drawn = [settings.draws(key, view) for key, view in zip(keys, views, strict=True)]
    is_plain = [draw is None for draw in drawn]
    if all(is_plain):
        return images
    draws = np.stack([np.zeros(7) if draw is None else draw for draw in drawn])
    turn, zoom, shift_x, shift_y, mirror, brightness, contrast = to_device(
        draws.T.astype(np.float32), images.device
    )
    angle = torch.deg2rad(turn * settings.rotation)
    scale = 1 + zoom * settings.zoom
    cos, sin = angle.cos() / scale, angle.sin() / scale
    side = torch.where(mirror < 0, -1.0, 1.0) if settings.flip else torch.ones_like(mirror)
    reach = 2 * settings.shift  # sampling grids span -1..1
    rows = [side * cos, side * -sin, shift_x * reach, sin, cos, shift_y * reach]
    batch = images.unsqueeze(1)
    grid = functional.affine_grid(
        torch.stack(rows, dim=1).view(-1, 2, 3), list(batch.shape), align_corners=False
    )
    moved = functional.grid_sample(batch, grid, padding_mode="reflection", align_corners=False)

    moved = moved.squeeze(1) * (1 + brightness * settings.brightness).view(-1, 1, 1)
    mean = moved.mean(dim=(1, 2), keepdim=True)
    exposed = mean + (moved - mean) * (1 + contrast * settings.contrast).view(-1, 1, 1)
    plain = to_device(np.array(is_plain), images.device)
    return torch.where(plain.view(-1, 1, 1), images, exposed.clamp(0, 1))
