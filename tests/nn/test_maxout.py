import pytest
import torch
from torch import nn

from repro.nn import Maxout, MaxoutConv2d, fast_paths


@pytest.fixture(autouse=True, params=[True, False], ids=["fast", "plain"])
def _both_paths(request):
    torch.manual_seed(0)
    with fast_paths(request.param):
        yield


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [2.0, -3.0]),
        ({"min_zero": True}, [2.0, 0.0]),
        ({"activation": nn.Hardtanh()}, [1.0, -1.0]),
    ],
)
def test_a_unit_is_the_max_of_adjacent_rows(options, expected):
    layer = Maxout(1, 2, 2, **options)
    layer.weight.data = torch.tensor([[1.0], [2.0], [-3.0], [-4.0]])
    assert layer(torch.ones(1, 1)).tolist() == [expected]


def test_weights_start_small_and_biases_at_zero():
    for layer in Maxout(100, 10, 5), MaxoutConv2d(3, 10, 2, 8):
        assert 0.0049 < layer.weight.abs().max() <= 0.005
        assert not layer.bias.any()


@pytest.mark.parametrize(
    ("side", "kernel", "padding", "pool_size", "convolved", "pooled"),
    [
        *[(28, 8, 0, 4, 21, 10), (10, 8, 3, 4, 9, 4), (4, 5, 3, 2, 6, 3)],  # MNIST
        *[(32, 8, 4, 4, 33, 16), (16, 8, 3, 4, 15, 7), (7, 5, 3, 2, 9, 5)],  # CIFAR
        *[(32, 5, 4, 3, 36, 18), (18, 5, 3, 3, 20, 10), (10, 5, 3, 3, 12, 6)],  # SVHN
    ],
)
def test_the_sizes_of_the_papers_maps(side, kernel, padding, pool_size, convolved, pooled):
    layer = MaxoutConv2d(1, 3, 2, kernel, padding=padding, pool_size=pool_size, pool_stride=2)
    x = torch.randn(2, 1, side, side)
    assert layer.affine(x).shape == (2, 3, 2, convolved, convolved)
    assert layer(x).shape == (2, 3, pooled, pooled)


def test_a_window_over_the_edge_counts_only_real_pixels():
    layer = MaxoutConv2d(1, 1, 2, 1, pool_size=2, pool_stride=2)
    nn.init.ones_(layer.weight)
    x = -torch.arange(1.0, 10.0).view(1, 1, 3, 3)
    assert layer(x).tolist() == [[[[-1, -3], [-7, -9]]]]


def test_the_kernel_is_not_flipped():
    layer = MaxoutConv2d(1, 1, 4, 2)
    layer.weight.data[:] = torch.tensor([[1.0, 0.0], [0.0, 0.0]])
    assert layer(torch.tensor([[[[1.0, 2.0], [3.0, 4.0]]]])).item() == 1


def test_an_untied_bias_is_added_before_pooling():
    layer = MaxoutConv2d(1, 1, 2, 3, pool_size=2, pool_stride=2, tied_bias=False, input_size=(6, 4))
    assert layer.bias.shape == (2, 4, 2)
    layer.bias.data[1, 3, 0] = 5
    assert layer(torch.zeros(1, 1, 6, 4)).flatten().tolist() == [0, 5]


def test_the_state_is_a_weight_and_a_bias():
    layer = MaxoutConv2d(32, 16, 2, 8, padding=3, pool_size=4, pool_stride=2)
    layer(torch.randn(16, 32, 10, 10))
    shapes = {name: value.shape for name, value in layer.state_dict().items()}
    assert shapes == {"weight": (32, 32, 8, 8), "bias": (32,)}


def test_impossible_layers_are_refused():
    with pytest.raises(ValueError, match="pieces"):
        Maxout(4, 4, 0)
    with pytest.raises(ValueError, match="needs input_size"):
        MaxoutConv2d(1, 4, 2, 3, tied_bias=False)
    with pytest.raises(ValueError, match="too small"):
        MaxoutConv2d(1, 4, 2, 8, input_size=(5, 5))
