"""Every fast layer against the plain operations: values and all gradients."""

import copy
import math
import random

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from repro.kernels import choice, native_bf16
from repro.nn import Maxout, MaxoutConv2d, fast_paths


@pytest.fixture
def always_fast(monkeypatch):
    """Take the fast paths even at shapes where they would not pay."""
    monkeypatch.setattr(choice, "DENSE_SPARSITY", 1)
    monkeypatch.setattr(choice, "CONV_SPARSITY", 1)


@pytest.fixture(params=["direct", "rowwise", "spectral"])
def method(request, monkeypatch, always_fast):
    saving = 0 if request.param == "spectral" else math.inf
    monkeypatch.setattr(choice, "COMPILED_SAVING", saving)
    monkeypatch.setattr(choice, "TORCH_SAVING", saving)
    monkeypatch.setattr(choice, "ROWWISE_SAVING", 0 if request.param == "rowwise" else math.inf)
    monkeypatch.setattr(choice, "ROWWISE_CHANNELS", math.inf)
    return request.param


def random_options(rng):
    # Softplus keeps the order of values, and the last does not.
    activation = rng.choice([None, None, nn.Softplus(), nn.SiLU()])
    return {"min_zero": activation is None and rng.random() < 0.4, "activation": activation}


def random_dense(rng):
    inputs = rng.choice([1, 7, 16, 100, 300, 1100])
    layer = Maxout(inputs, rng.randint(1, 40), rng.randint(1, 6), **random_options(rng))
    batch = rng.choice([(), (1,), (37,), (100,), (3, 6)])
    return randomized(layer), F.dropout(torch.randn(*batch, inputs))


def random_conv(rng):
    channels, kernel = rng.choice([1, 3, 16, 21, 48, 70]), rng.randint(1, 8)
    padding, pool_size = rng.randint(0, 4), rng.randint(1, 4)
    size = [max(1, kernel - 2 * padding + pool_size - 1) + rng.randint(0, 6) for _ in range(2)]
    layer = MaxoutConv2d(
        channels,
        rng.randint(1, 20),
        rng.randint(1, 4),
        kernel,
        padding=padding,
        pool_size=pool_size,
        pool_stride=rng.randint(1, 3),
        tied_bias=rng.random() < 0.5,
        input_size=size,
        **random_options(rng),
    )
    return randomized(layer), torch.randn(rng.choice([1, 2, 5, 35]), channels, *size)


def randomized(layer):
    nn.init.normal_(layer.weight, std=layer.weight[0].numel() ** -0.5)
    nn.init.normal_(layer.bias)
    return layer


def clear_winners(layer, x, margin=1e-4):
    """Where rounding cannot change which piece and position win, nor the sign of the winner."""
    z = layer.affine(x)
    is_conv = isinstance(layer, MaxoutConv2d)
    pieces = z.movedim(2, -1) if is_conv else z
    if is_conv:
        best = pieces.amax(-1, keepdim=True)
        if layer.activation is not None:  # keep each piece's gap to its unit's best
            pieces = pieces - best + layer.activation(best)
        size, stride = layer.pool_size, layer.pool_stride
        rows, columns = layer(x).shape[2:]
        pieces = F.pad(pieces, (0, 0, 0, size + stride, 0, size + stride), value=-math.inf)
        windows = pieces.unfold(2, size, stride).unfold(3, size, stride)
        pieces = windows[:, :, :rows, :columns].flatten(4)
    first, second = F.pad(pieces, (0, 1), value=-math.inf).topk(2).values.unbind(-1)
    return (first - second > margin) & (first.abs() > margin)


def results(layer, x, grad):
    x = x.detach().requires_grad_()
    h = layer(x)
    return h, *torch.autograd.grad(h, (x, layer.weight, layer.bias), grad.to(h.dtype))


def assert_matches_plain(layer, x, *, ties=False):
    exact = copy.deepcopy(layer).double()  # float64 takes the plain operations
    with torch.no_grad():
        grad = F.dropout(torch.randn_like(exact(x.double())))
        if not ties:
            grad *= clear_winners(exact, x.double())
    pairs = zip(results(layer, x, grad), results(exact, x.double(), grad), strict=True)
    for actual, expected in pairs:
        tolerance = 1e-5 * max(1, expected.abs().max().item())
        torch.testing.assert_close(actual.double(), expected, rtol=0, atol=tolerance)


def test_dense(library, always_fast, calls):
    rng = random.Random(0)
    for _ in range(40):
        assert_matches_plain(*random_dense(rng))
    assert calls == ([] if library == "no compiler" else ["dense_forward", "dense_backward"] * 40)


@pytest.mark.parametrize(("units", "pieces"), [(96, 1), (97, 1), (300, 1), (193, 2), (100, 5)])
@pytest.mark.parametrize("inputs", [5, 128, 150])
def test_dense_with_more_units_than_a_tile_holds(library, always_fast, units, pieces, inputs):
    torch.manual_seed(0)
    layer = randomized(Maxout(inputs, units, pieces, min_zero=pieces == 1))
    assert_matches_plain(layer, F.dropout(torch.randn(37, inputs)))


def test_conv(library, method, calls):
    rng = random.Random(0)
    for _ in range(30):
        assert_matches_plain(*random_conv(rng))
    assert calls == (
        [] if library == "no compiler" else [f"{method}_forward", "conv_backward"] * 30
    )


@pytest.mark.parametrize(("channels", "side", "kernel"), [(3, 32, 8), (96, 16, 8), (192, 7, 5)])
def test_the_papers_largest_maps_and_filters(compiled, channels, side, kernel):
    layer = MaxoutConv2d(channels, 24, 2, kernel, padding=3, pool_size=4, pool_stride=2)
    assert_matches_plain(randomized(layer), torch.randn(8, channels, side, side))


@pytest.mark.parametrize(
    ("batch", "channels", "units", "size", "kernel", "padding", "pool"),
    [
        pytest.param(7, 20, 150, (16, 16), 8, 3, (4, 2), id="many blocks and sets of filters"),
        pytest.param(2, 3, 5, (45, 12), 11, 5, (3, 2), id="tall image and wide kernel"),
        pytest.param(3, 40, 3, (12, 13), 10, 2, (2, 2), id="several tiles in a row of the kernel"),
        pytest.param(3, 4, 3, (9, 6), 2, 4, (5, 1), id="more padding than kernel"),
    ],
)
def test_shapes_that_cross_the_kernels_blocks(
    compiled, method, batch, channels, units, size, kernel, padding, pool
):
    options = {"padding": padding, "pool_size": pool[0], "pool_stride": pool[1]}
    layer = MaxoutConv2d(channels, units, 2, kernel, tied_bias=False, input_size=size, **options)
    assert_matches_plain(randomized(layer), torch.randn(batch, channels, *size))


def test_the_first_of_tied_pieces_and_positions_wins(library, always_fast, monkeypatch):
    monkeypatch.setattr(choice, "COMPILED_SAVING", math.inf)  # a transform rounds whole numbers
    conv = MaxoutConv2d(2, 5, 3, 2, padding=1, pool_size=3, pool_stride=2)
    for layer, shape in [(Maxout(3, 20, 4), (50, 3)), (conv, (4, 2, 7, 7))]:
        layer.weight.data = torch.randint(-1, 2, layer.weight.shape).float()
        assert_matches_plain(layer, torch.randint(2, shape).float(), ties=True)


def test_the_first_of_identical_pieces_wins(library, method):
    layer = randomized(MaxoutConv2d(4, 8, 2, 3))
    layer.weight.data[1::2], layer.bias.data[1::2] = layer.weight[::2], layer.bias[::2]
    assert_matches_plain(layer, torch.randn(3, 4, 6, 6), ties=True)


def test_any_memory_layout(library, method):
    conv = randomized(MaxoutConv2d(5, 4, 2, 3, pool_size=2, pool_stride=2))
    assert_matches_plain(conv, torch.randn(3, 9, 16, 5).permute(0, 3, 1, 2)[..., ::2])
    assert_matches_plain(conv.to(memory_format=torch.channels_last), torch.randn(3, 5, 8, 8))
    assert_matches_plain(randomized(Maxout(20, 4, 3)), torch.randn(20, 6).T)


@pytest.mark.parametrize("piece", range(3))
def test_nan_wins_every_max(library, method, piece):
    dense = Maxout(4, 2, 3, min_zero=True)
    conv = MaxoutConv2d(1, 2, 3, 2, pool_size=3, pool_stride=2, tied_bias=False, input_size=(8, 8))
    dense.weight.data[piece, 1] = conv.bias.data[piece, 2, 3] = math.nan
    for layer, x in [(dense, torch.randn(5, 4)), (conv, torch.randn(2, 1, 8, 8))]:
        with fast_paths(False):
            expected = layer(x)
        assert expected.isnan().any()
        torch.testing.assert_close(layer(x), expected, equal_nan=True)


def test_bf16_rounds_the_factors_of_the_forward_pass_and_nothing_else(compiled, method):
    rng = random.Random(1)
    for make in [random_dense, random_conv] * 25:
        layer, x = make(rng)
        exact, wide = copy.deepcopy(layer).double().requires_grad_(False), x.double()
        if native_bf16("cpu"):
            exact.weight.copy_(layer.weight.detach().bfloat16())
            wide = x.bfloat16().double()
        with torch.autocast("cpu", torch.bfloat16):
            h = layer(x)
        # In the frequency domain it is the spectra that are rounded.
        tolerance = 3e-2 if method == "spectral" and make is random_conv else 2e-5
        torch.testing.assert_close(h.double(), exact(wide), rtol=0, atol=tolerance)


def test_bf16_gradients_are_those_of_float32_where_the_same_pieces_win(compiled, method):
    rng = random.Random(2)
    for make in [random_dense, random_conv] * 5:
        layer, x = make(rng)
        layer.activation = None
        with torch.no_grad():
            grad = torch.randn_like(layer(x)) * clear_winners(layer, x, margin=0.1)
        with torch.autocast("cpu", torch.bfloat16):
            _, *gradients = results(layer, x, grad)
        torch.testing.assert_close(gradients, list(results(layer, x, grad)[1:]), rtol=0, atol=0)


def test_bits_do_not_depend_on_the_number_of_threads(compiled, method):
    conv = MaxoutConv2d(40, 20, 2, 5, padding=2, pool_size=3, pool_stride=2)
    before = torch.get_num_threads()
    for layer, x in [(Maxout(300, 50, 5), torch.randn(70, 300)), (conv, torch.randn(37, 40, 6, 6))]:
        grad, outcomes = torch.randn_like(layer(x)), []
        try:
            for threads in (1, 3):
                torch.set_num_threads(threads)
                outcomes.append(results(layer, x, grad))
        finally:
            torch.set_num_threads(before)
        torch.testing.assert_close(*outcomes, rtol=0, atol=0)


def test_frozen_parameters_get_no_gradient(library, method):
    for layer, x in [
        (Maxout(4, 3, 2), torch.randn(2, 4)),
        (MaxoutConv2d(1, 3, 2, 2), torch.randn(2, 1, 3, 3)),
    ]:
        layer.weight.requires_grad_(False)
        h = layer(x)
        h.sum().backward()
        assert layer.weight.grad is None
        assert layer.bias.grad.sum() == h.numel()


def test_gradients_can_be_differentiated(library, method):
    def penalty_gradient(layer, x):
        (slope,) = torch.autograd.grad(layer(x).square().sum(), x, create_graph=True)
        return torch.autograd.grad(slope.square().mean(), (x, layer.weight, layer.bias))

    conv = MaxoutConv2d(2, 3, 2, 3, pool_size=2, pool_stride=2)
    for layer, shape in [(Maxout(6, 4, 3), (5, 6)), (conv, (2, 2, 7, 7))]:
        layer, x = randomized(layer), torch.randn(shape, requires_grad=True)
        with fast_paths(False):
            expected = penalty_gradient(layer, x)
        torch.testing.assert_close(penalty_gradient(layer, x), expected, rtol=1e-4, atol=1e-4)


def test_a_layer_used_twice_counts_each_use_once(library):
    layer, x = randomized(Maxout(4, 4, 2)), torch.randn(3, 4)
    once, differentiable = (
        torch.autograd.grad(layer(layer(x)).sum(), layer.weight, create_graph=create_graph)
        for create_graph in (False, True)
    )
    torch.testing.assert_close(differentiable, once)
