"""Measure how much the gradient varies from one dropout mask to the next."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from repro.nn.network import Network
from repro.probes.probe import Data, Watcher


@dataclass(frozen=True)
class GradientVariance(Watcher):
    """Track the variance of one fixed batch's gradient over `masks` dropout masks.

    It is measured on the first layer's weights and on the output layer's. `variance` is the usual
    variance, averaged over the weights. `authors` is what the authors' code computed in its place:
    the square of the mean absolute deviation.
    """

    examples: int = 100
    masks: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.masks < 2:
            raise ValueError("masks must be at least 2")

    @torch.enable_grad()
    def observe(self, network: Network, data: Data, memory: dict[str, Tensor]) -> dict[str, float]:
        x, y = data.train.first(self.examples)
        layers = list(network.requires_grad_().sampling().weights().values())
        weights = layers[0][0], layers[-1][0]
        draws = [
            torch.autograd.grad(F.cross_entropy(network(x), y), weights) for _ in range(self.masks)
        ]
        values = {}
        for index, name in enumerate(("first", "output")):
            gradients = torch.stack([draw[index] for draw in draws])
            values[f"{name}_variance"] = gradients.var(0).mean().item()
            values[f"{name}_authors"] = (gradients - gradients.mean(0)).abs().mean().item() ** 2
        return values
