"""Grad-CAM on the last feature map."""

import torch

from dentflow.cnn.network import Network


def grad_cam(network: Network, feature_map: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Maps (n, h, w) in 0..1 for each image's target class; all zero where nothing supports it.

    A transformer's tokens are no feature map, so it gets maps of size 0.
    """
    if feature_map.ndim != 4:
        return feature_map.new_zeros(len(feature_map), 0, 0)
    with torch.enable_grad():
        feature_map = feature_map.detach().requires_grad_()
        logits = network.head(network.pool(feature_map))
        (gradient,) = torch.autograd.grad(logits.gather(1, targets[:, None]).sum(), feature_map)
    values = feature_map.detach()
    if getattr(network.model, "output_fmt", None) == "NHWC":
        values, gradient = values.movedim(-1, 1), gradient.movedim(-1, 1)
    maps = (gradient.mean(dim=(2, 3), keepdim=True) * values).sum(dim=1).relu()
    return maps / maps.amax(dim=(1, 2), keepdim=True).clamp_min(1e-12)
