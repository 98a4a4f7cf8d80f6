"""A network's head: a linear layer on standardised embeddings."""

from collections.abc import Callable

import torch
from torch import nn
from torch.nn import functional


class Head(nn.Module):
    centre: torch.Tensor
    spread: torch.Tensor

    def __init__(self, features: int, classes: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.dropout = nn.Dropout(dropout)
        self.weight = nn.Parameter(torch.zeros(classes, features))
        self.bias = nn.Parameter(torch.zeros(classes))

    def forward(self, embeddings: torch.Tensor) -> torch.Tensor:
        standardised = (embeddings - self.centre) / self.spread
        return functional.linear(self.dropout(standardised), self.weight, self.bias)

    @torch.no_grad()
    def rescale(self, scale: float, shift: float) -> None:
        self.weight.mul_(scale)
        self.bias.mul_(scale).add_(shift)

    def start_from_regression(
        self,
        embeddings: torch.Tensor,
        labels: torch.Tensor,
        weights: torch.Tensor,
        penalty: float,
        criterion: Callable[..., torch.Tensor] = functional.cross_entropy,
    ) -> None:
        """Become the L2-penalised regression on these embeddings; by default a logistic one."""
        variance, self.centre = torch.var_mean(embeddings, dim=0)
        # The floor keeps a nearly silent channel from dominating once fine-tuning wakes it.
        self.spread = (variance + 0.1 * variance.mean()).sqrt().clamp_min(1e-8)
        standardised = (embeddings - self.centre).div_(self.spread)
        optimiser = torch.optim.LBFGS(
            self.parameters(), max_iter=100, history_size=10, line_search_fn="strong_wolfe"
        )

        def objective() -> torch.Tensor:
            optimiser.zero_grad()
            logits = functional.linear(standardised, self.weight, self.bias)
            loss = criterion(logits, labels, weights)
            loss = loss + penalty / 2 * self.weight.square().sum()
            loss.backward()
            return loss

        optimiser.step(objective)
