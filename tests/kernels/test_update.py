import math

import pytest
import torch
from torch import nn

from repro.optim import Momentum


@pytest.mark.parametrize("shape", [(), (37,), (5, 3), (300, 100), (6, 3, 5, 5)])
@pytest.mark.parametrize("bound", [None, 1.0])
def test_the_update_follows_the_formula(library, calls, shape, bound):
    start = torch.randn(shape) / math.prod(shape[1:]) ** 0.5  # norms on both sides of 1
    parameter = nn.Parameter(start.clone())
    optimizer = Momentum([parameter], lr=0.1, momentum=0.7, lr_scale=0.5, max_norm=bound)
    p, v = start.double(), 0
    for _ in range(4):
        parameter.grad = torch.randn(shape) / 10
        optimizer.step()
        v = 0.7 * v - 0.1 * 0.5 * parameter.grad.double()
        p = p + v
        if bound and len(shape) > 1:
            p = (p.flatten(1) / p.flatten(1).norm(dim=1, keepdim=True).clamp(min=1)).view(shape)
    torch.testing.assert_close(parameter.data, p.float(), rtol=1e-6, atol=1e-6)
    torch.testing.assert_close(optimizer.state[parameter]["velocity"], v.float())
    assert len(calls) == (0 if library == "no compiler" else 4)


def test_a_nan_spoils_its_row_alone(library):
    weight = nn.Parameter(torch.zeros(2, 20))
    weight.grad = torch.zeros(2, 20)
    weight.grad[0, 3] = math.nan
    Momentum([weight], lr=0.1, max_norm=1.0).step()
    assert weight[0].isnan().all()
    assert not weight[1].any()


def test_an_idle_velocity_reaches_zero(library):
    weight = nn.Parameter(torch.zeros(2, 20))
    optimizer = Momentum([weight], lr=1e-25, momentum=0.7)
    for step in range(150):
        weight.grad = torch.full((2, 20), float(step == 0))
        optimizer.step()
    assert not optimizer.state[weight]["velocity"].view(torch.int32).bitwise_left_shift(1).any()


def test_autograd_notices_the_update(library):
    weight = nn.Parameter(torch.ones(3))
    loss = weight.square().sum()
    loss.backward(retain_graph=True)
    Momentum([weight], lr=0.1).step()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
