"""One maxout unit fits a convex function, and the difference of two fits any continuous one."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from repro.nn import Maxout
from repro.toys.fitting import Values, minimise, rounded

CONVEX: dict[str, Callable[[Tensor], Tensor]] = {
    "rectifier": torch.relu,
    "absolute": torch.abs,
    "parabola": torch.square,
}
PLOTTED_X = torch.linspace(-1, 1, 201)[:, None]  # the error is measured here too


def one_unit(function: str, pieces: int, steps: int = 1000) -> Values:
    """Fit one maxout unit to a convex function."""
    if function not in CONVEX:
        raise ValueError(f"function must be one of {', '.join(CONVEX)}")
    target, unit, x = CONVEX[function], _spread_unit(pieces, 0.3), _inputs()
    minimise(lambda: (unit(x) - target(x)).square().mean(), unit.parameters(), steps, lr=0.01)
    lines = unit.affine(PLOTTED_X)[:, 0].T
    return _fit_measures(unit(PLOTTED_X), target(PLOTTED_X)) | {
        f"piece/{number}": rounded(line) for number, line in enumerate(lines, 1)
    }


def difference_of_units(pieces: int, steps: int = 2000) -> Values:
    """Fit the difference of two maxout units, h1 - h2, to a sine wave."""

    def target(x: Tensor) -> Tensor:
        return torch.sin(1.5 * math.pi * x)

    bend = min(pieces - 1, 10)  # few pieces would start too far apart to meet the target
    h1, h2, x = _spread_unit(pieces, bend), _spread_unit(pieces, bend), _inputs()
    parameters = [*h1.parameters(), *h2.parameters()]
    minimise(lambda: (h1(x) - h2(x) - target(x)).square().mean(), parameters, steps, lr=0.01)
    first, second = h1(PLOTTED_X), h2(PLOTTED_X)
    units = {"h1": rounded(first[:, 0]), "h2": rounded(second[:, 0])}
    return _fit_measures(first - second, target(PLOTTED_X)) | units


def _inputs() -> Tensor:
    return 2 * torch.rand(500, 1) - 1


@torch.no_grad()
def _spread_unit(pieces: int, bend: float) -> Maxout:
    """Make a unit whose pieces are tangents to `bend` x², so that each starts out winning."""
    unit = Maxout(1, 1, pieces)
    touch = 2 * (torch.arange(pieces) + torch.rand(pieces)) / pieces - 1
    unit.weight.copy_(2 * bend * touch[:, None])
    unit.bias.copy_(-bend * touch**2)
    return unit


def _fit_measures(fit: Tensor, target: Tensor) -> Values:
    """Return the curves, and the RMS error as a share of the target's standard deviation."""
    return {
        "error": ((fit - target).square().mean().sqrt() / target.std()).item(),
        "x": rounded(PLOTTED_X[:, 0]),
        "fit": rounded(fit[:, 0]),
        "target": rounded(target[:, 0]),
    }
