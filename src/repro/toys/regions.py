"""Train classifiers of points in the plane, and record their decision regions."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from repro.nn import Maxout
from repro.toys.fitting import Values, minimise, plane, rounded

REACH = 2.0
Points = tuple[Tensor, Tensor]  # (N, 2), and labels of 0 or 1


def xor(pieces: int, steps: int = 500) -> Values:
    """Fit two maxout units to XOR's four clusters. With one piece each, the model is linear."""

    def clusters(count: int) -> Points:
        corners = torch.randint(2, (count, 2))
        return 2.0 * corners - 1 + 0.2 * torch.randn(count, 2), corners[:, 0] ^ corners[:, 1]

    hidden = Maxout(2, 2, pieces)
    nn.init.normal_(hidden.weight, std=0.1)
    net = nn.Sequential(hidden, nn.Linear(2, 1))
    return _classify(net, clusters(200), clusters(2000), steps, l2=0)


def capacity(units: int, l2: float = 0, steps: int = 1500) -> Values:
    """Fit a layer of rectifiers to 60 noisy points, with weight decay `l2`.

    The classes have a wavy border, and one label in seven is flipped. The seed sets only the
    initial weights: the points are always the same.
    """
    generator = torch.Generator().manual_seed(0)

    def noisy(count: int) -> Points:
        x = 0.9 * REACH * (2 * torch.rand(count, 2, generator=generator) - 1)
        above = x[:, 1] > 0.8 * torch.sin(math.pi / 2 * x[:, 0])
        return x, (above ^ (torch.rand(count, generator=generator) < 1 / 7)).long()

    net = nn.Sequential(nn.Linear(2, units), nn.ReLU(), nn.Linear(units, 1))
    return _classify(net, noisy(60), noisy(2000), steps, l2)


def _classify(net: nn.Module, train: Points, fresh: Points, steps: int, l2: float) -> Values:
    x, y = train
    weights = [parameter for parameter in net.parameters() if parameter.dim() > 1]

    def loss() -> Tensor:
        fit = F.binary_cross_entropy_with_logits(net(x)[:, 0], y.float())
        return fit + l2 / 2 * sum(weight.square().sum() for weight in weights) if l2 else fit

    def error(points: Points) -> float:
        return ((net(points[0])[:, 0] > 0) != points[1]).float().mean().item()

    minimise(loss, net.parameters(), steps, lr=0.05)
    values = plane(lambda points: net(points).sigmoid(), REACH)
    side = torch.tensor(values["field"]) > 0.5
    crossings = (side[1:] != side[:-1]).sum() + (side[:, 1:] != side[:, :-1]).sum()
    return values | {
        "points": rounded(torch.column_stack([x, y])),
        "train_error": error(train),
        "test_error": error(fresh),
        "border": crossings.item() / len(side),  # its length along the grid, in sides of the square
    }
