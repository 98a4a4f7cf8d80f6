"""Grad-CAM, on a network's last feature map or on a transformer's patches."""

import threading

import torch
from torch import nn

from dentflow.cnn.cut import last_block
from dentflow.cnn.network import Network
from dentflow.cnn.tapped import as_feature_map


def grad_cam(
    network: Network, activations: torch.Tensor, feature_map: torch.Tensor
) -> torch.Tensor:
    """Maps (images, classes, h, w) in 0..1; all zero where nothing supports a class."""
    are_tokens = feature_map.ndim == 3
    with torch.enable_grad():
        if are_tokens and getattr(network.model, "global_pool", None) != "avg":
            watched, feature_map = _before_last_attention(network, activations)
        else:
            watched = feature_map = feature_map.detach().requires_grad_()
        scores = network.head(network.pool(feature_map)).sum(dim=0)
        gradients = [torch.autograd.grad(score, watched, retain_graph=True)[0] for score in scores]
    values = as_feature_map(network.model, watched.detach())
    weights = torch.stack([as_feature_map(network.model, each) for each in gradients], dim=1)
    # Attention makes each patch's gradient its own, and a mean would lose where the model looked.
    if not are_tokens:
        weights = weights.mean(dim=(3, 4), keepdim=True)
    maps = (weights * values[:, None]).sum(dim=2).relu()
    return maps / maps.amax(dim=(2, 3), keepdim=True).clamp_min(1e-12)


def _before_last_attention(
    network: Network, activations: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """The tokens there, and the final ones. After it, no patch reaches the class token."""
    block = network.model.get_submodule(last_block(network.model))
    norm = next(module for module in block.modules() if "Norm" in type(module).__name__)
    watched: list[torch.Tensor] = []
    ours = threading.get_ident()

    def watch(module: nn.Module, inputs: object, output: torch.Tensor) -> torch.Tensor:
        if threading.get_ident() == ours:  # other images may be passing through the same model
            watched.append(output := output.detach().requires_grad_())
        return output

    with norm.register_forward_hook(watch):
        final = network.feature_map(activations)
    return watched[0], final
