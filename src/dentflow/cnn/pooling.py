"""Pooling feature maps, and splitting a linear score of the result back over the image."""

from collections.abc import Sequence

import torch
from torch.nn import functional

BANDS = 3  # from top to bottom, such as crown, root and bone
GRID = 16  # cells along each side of an evidence map


def pooled(feature_map: torch.Tensor) -> list[torch.Tensor]:
    """Two blocks of features: each channel's mean in each band, and its maximum."""
    means = feature_map.mean(dim=3) @ _band_shares(feature_map)
    return [means.flatten(1), feature_map.amax(dim=(2, 3))]


def evidence(
    feature_maps: Sequence[torch.Tensor], weights: torch.Tensor, centre: torch.Tensor
) -> torch.Tensor:
    """Maps (images, classes, GRID, GRID) that add up to `(features - centre) @ weights`."""
    sizes = [part * each.shape[1] for each in feature_maps for part in (BANDS, 1)]
    blocks = list(zip(weights.split(sizes), centre.split(sizes), strict=True))
    layers = zip(feature_maps, blocks[::2], blocks[1::2], strict=True)
    return torch.stack(
        [
            _on_common_grid(_of_bands(each, *bands) + _of_maxima(each, *maxima))
            for each, bands, maxima in layers
        ]
    ).sum(dim=0)


def _band_shares(feature_map: torch.Tensor) -> torch.Tensor:
    """(rows, BANDS). As a product, pooling has a repeatable gradient on a GPU too."""
    rows = torch.eye(feature_map.shape[2], device=feature_map.device)
    return functional.adaptive_avg_pool1d(rows, BANDS)


def _of_bands(values: torch.Tensor, weights: torch.Tensor, centre: torch.Tensor) -> torch.Tensor:
    weights, centre = (part.unflatten(0, (-1, BANDS)) for part in (weights, centre))
    usual = torch.einsum("cb,cbk->bk", centre, weights)
    by_band = torch.einsum("ncyx,cbk->nyxbk", values, weights) - usual
    return torch.einsum("nyxbk,yb->nkyx", by_band, _band_shares(values) / values.shape[3])


def _of_maxima(values: torch.Tensor, weights: torch.Tensor, centre: torch.Tensor) -> torch.Tensor:
    highest, place = values.flatten(2).max(dim=2)
    is_highest = functional.one_hot(place, values[0, 0].numel()).to(values.dtype)
    by_place = torch.einsum("nck,ncp->nkp", (highest - centre)[..., None] * weights, is_highest)
    return by_place.unflatten(2, values.shape[2:])


def _on_common_grid(maps: torch.Tensor) -> torch.Tensor:
    """Each cell's value is shared out among the cells around its place, so the sum stays."""
    down, across = (
        functional.interpolate(torch.eye(side, device=maps.device)[None], GRID, mode="linear")[0]
        for side in maps.shape[2:]
    )
    down, across = (shares / shares.sum(dim=1, keepdim=True) for shares in (down, across))
    return down.T @ maps @ across
