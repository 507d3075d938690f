"""Trace each optimizer's path down a narrow valley."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from repro.targets import resolve
from repro.toys.fitting import Values, plane, rounded


def descent(lr: float, optimizers: dict[str, dict[str, Any]], steps: int = 150) -> Values:
    """Run each optimizer from the same starting point, and record its path.

    The loss is -exp(-x'Sx / 2), which is 16 times as curved across the valley as along it. Each
    entry of `optimizers` has a `class` and its settings. A learning rate given there overrides
    `lr`.
    """
    turn = math.radians(25)
    axes = torch.tensor([[math.cos(turn), math.sin(turn)], [-math.sin(turn), math.cos(turn)]])

    def height(points: Tensor) -> Tensor:
        return -torch.exp(-((points @ axes.T).square() @ torch.tensor([0.5, 8.0])) / 2)

    start = (torch.tensor([-1.8, 0.45]) + 0.03 * torch.randn(2)) @ axes
    values = plane(height, reach=2.2)
    for name, settings in optimizers.items():
        position = nn.Parameter(start.clone())
        arguments: dict[str, Any] = {"lr": lr} | settings
        optimizer = resolve(f"optimizers.{name}", arguments.pop("class"))([position], **arguments)
        path = [rounded(position)]
        for _ in range(steps):
            optimizer.zero_grad()
            height(position).backward()
            optimizer.step()
            path.append(rounded(position))
        values |= {f"path/{name}": path, f"distance/{name}": position.norm().item()}
    return values
