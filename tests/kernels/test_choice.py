import pytest
import torch
from torch import nn

from repro.kernels import choice
from repro.nn import Dropout, Maxout, MaxoutConv2d, fast_paths


@pytest.fixture
def net():
    conv = MaxoutConv2d(1, 2, 2, 3, pool_size=2, pool_stride=2)
    return nn.Sequential(Dropout(), conv, nn.Flatten(), Maxout(8, 3, 2))


@pytest.mark.parametrize(
    ("channels", "filters", "side", "kernel", "padding", "spectral"),
    [
        (1, 96, 28, 8, 0, False),
        (48, 96, 10, 8, 3, True),
        (3, 192, 32, 8, 4, False),
        (96, 384, 16, 8, 3, True),
        (192, 384, 7, 5, 3, True),
        (64, 256, 18, 5, 3, True),
        (64, 256, 18, 1, 0, False),
    ],
)
def test_inner_layers_are_spectral(channels, filters, side, kernel, padding, spectral):
    x = torch.empty(128, channels, side, side)
    weight = torch.empty(filters, channels, kernel, kernel)
    assert choice.prefers_spectral(x, weight, padding) == spectral
    assert choice.prefers_torch_spectral(x, weight, padding) == spectral


@pytest.mark.parametrize(
    ("channels", "side", "kernel", "padding", "rowwise"),
    [(3, 32, 8, 4, True), (3, 32, 5, 4, False), (1, 28, 8, 0, False), (96, 16, 8, 3, False)],
)
def test_only_cifars_first_layer_is_rowwise(channels, side, kernel, padding, rowwise):
    x, weight = torch.empty(128, channels, side, side), torch.empty(96, channels, kernel, kernel)
    assert choice.prefers_rowwise(x, weight, padding) == rowwise


def test_training_and_evaluation_are_fast_by_default(compiled, net, calls):
    net(torch.randn(2, 1, 6, 6))
    with torch.inference_mode():
        net.eval()(torch.randn(2, 1, 6, 6))
    assert calls == ["dropout", *["direct_forward", "dense_forward"] * 2]


def test_the_switch_and_float64_take_the_plain_operations(net, calls):
    x = torch.randn(2, 1, 6, 6)
    with fast_paths(False):
        net(x).sum().backward()
    net.double()(x.double()).sum().backward()
    assert not calls


def test_tracers_take_the_plain_operations(net):
    x, other = torch.randn(2, 2, 1, 6, 6)
    expected = net.eval()(other)
    torch.testing.assert_close(torch.export.export(net, (x,)).module()(other), expected)
    torch.testing.assert_close(torch.compile(net, backend="eager", fullgraph=True)(other), expected)
    torch.testing.assert_close(torch.vmap(net)(other[None])[0], expected)


def test_an_empty_batch(net):
    assert net(torch.empty(0, 1, 6, 6)).shape == (0, 3)


@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        (Maxout(8, 3, 2), (2, 9)),
        (MaxoutConv2d(2, 2, 4, 3), (2, 3, 6, 6)),
        (MaxoutConv2d(2, 2, 4, 3), (2, 2, 2, 2)),
        (MaxoutConv2d(2, 2, 4, 3, tied_bias=False, input_size=(6, 6)), (2, 2, 7, 7)),
    ],
)
def test_an_input_that_does_not_fit_never_reaches_a_kernel(layer, shape, calls):
    with pytest.raises(RuntimeError):
        layer(torch.randn(shape))
    assert not calls
