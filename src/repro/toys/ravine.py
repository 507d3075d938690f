"""Each optimizer's path down a ravine."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from repro.targets import resolve
from repro.toys.fitting import Values, plane, short


def descent(lr: float, optimizers: dict[str, dict[str, Any]], steps: int = 150) -> Values:
    """On -exp(-x'Sx / 2), which is 16 times as curved across as along, from near one point.

    Each of `optimizers` has its `class` and its settings, among which a rate beats `lr`.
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
        path = [short(position)]
        for _ in range(steps):
            optimizer.zero_grad()
            height(position).backward()
            optimizer.step()
            path.append(short(position))
        values |= {f"path/{name}": path, f"distance/{name}": position.norm().item()}
    return values
