"""The training loop and the output helpers that the toy problems share."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

Values = dict[str, Any]

GRID = 61  # points along each side of a plane


def minimise(
    loss: Callable[[], Tensor], parameters: Iterable[nn.Parameter], steps: int, lr: float
) -> None:
    """Minimise `loss` with Adam, at a learning rate that falls linearly to 0."""
    optimizer = torch.optim.Adam(parameters, fused=True)
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = lr * (1 - step / steps)
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()


@torch.no_grad()
def plane(function: Callable[[Tensor], Tensor], reach: float) -> Values:
    """Evaluate a function of (N, 2) points on a square grid about the origin, a row for each y."""
    side = torch.linspace(-reach, reach, GRID)
    heights = function(torch.cartesian_prod(side, side).flip(1))
    return {"field": rounded(heights.view(GRID, GRID), 3), "reach": reach}


def rounded(values: Tensor, decimals: int = 4) -> list[Any]:
    return values.detach().double().round(decimals=decimals).tolist()
