import copy

import pytest
import torch
from torch import nn

from repro.nn import fast_paths
from repro.optim import Momentum, max_norm_


@pytest.fixture(autouse=True, params=[True, False], ids=["fast", "plain"])
def _both_paths(request):
    torch.manual_seed(0)
    with fast_paths(request.param):
        yield


@pytest.mark.parametrize("number", [float, torch.tensor], ids=["floats", "tensors"])
def test_the_rate_is_inside_the_velocity(number):
    p = nn.Parameter(torch.zeros(1))
    p.grad = torch.ones(1)
    optimizer = Momentum([p], lr=1.0)
    for lr in (1.0, 0.25):
        optimizer.param_groups[0].update(lr=number(lr), momentum=number(0.5))
        optimizer.step()
    assert p.item() == -1 - (0.5 * 1 + 0.25)


def test_the_bound_shrinks_long_rows_and_nothing_else():
    weight, bias = nn.Parameter(torch.zeros(3, 2)), nn.Parameter(torch.zeros(2))
    weight.grad = -torch.tensor([[3.0, 4.0], [0.3, 0.4], [0.0, 0.0]])
    bias.grad = -torch.tensor([3.0, 4.0])
    optimizer = Momentum([weight, bias], lr=1.0, max_norm=1.0)
    optimizer.step()
    torch.testing.assert_close(weight.data, torch.tensor([[0.6, 0.8], [0.3, 0.4], [0.0, 0.0]]))
    assert torch.equal(optimizer.state[weight]["velocity"], -weight.grad)
    assert bias.tolist() == [3, 4]


def test_a_filter_is_bounded_as_a_whole():
    norms = max_norm_(torch.randn(4, 3, 5, 5), 0.9).flatten(1).norm(dim=1)
    torch.testing.assert_close(norms, torch.full((4,), 0.9))


def test_memory_layout_does_not_matter():
    start, grad = torch.randn(2, 4, 3, 5, 5)
    weights = [
        nn.Parameter(w) for w in (start.clone(), start.to(memory_format=torch.channels_last))
    ]
    for weight in weights:
        weight.grad = grad
    Momentum(weights, lr=0.1, max_norm=1.0).step()
    torch.testing.assert_close(*weights)


def test_a_parameter_without_a_gradient_is_left_alone():
    weight = nn.Parameter(torch.ones(2, 2))
    Momentum([weight], lr=1.0, max_norm=0.1).step()
    assert (weight == 1).all()


def test_resuming_from_the_state_is_exact():
    weight = nn.Parameter(torch.randn(4, 20))
    weight.grad = torch.randn(4, 20)
    optimizer = Momentum([weight], lr=0.1, max_norm=1.0)
    optimizer.step()

    twin = nn.Parameter(weight.detach().clone())
    twin.grad = weight.grad
    resumed = Momentum([twin], lr=0.0)
    resumed.load_state_dict(copy.deepcopy(optimizer.state_dict()))
    optimizer.step()
    resumed.step()
    assert torch.equal(twin, weight)


@pytest.mark.parametrize("settings", [{"lr": -1.0}, {"lr": 0.1, "momentum": 1.0}])
def test_impossible_settings_are_refused(settings):
    with pytest.raises(ValueError, match="must"):
        Momentum([nn.Parameter(torch.zeros(1))], **settings)


def test_a_step_under_torch_compile_is_the_eager_step():
    def trained(wrap):
        weight = torch.nn.Parameter(torch.ones(2, 3))
        optimizer = Momentum([weight], lr=0.1, max_norm=1.5)

        @wrap
        def update():
            optimizer.step()
            optimizer.zero_grad()

        for _ in range(3):
            weight.square().sum().backward()
            update()
            assert weight.grad is None
        return weight

    compiled = trained(lambda function: torch.compile(function, backend="eager"))
    torch.testing.assert_close(compiled, trained(lambda function: function))
