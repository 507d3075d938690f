"""The GPU's fast paths against plain PyTorch in float64.

Without a GPU, Triton's interpreter runs the same kernels on the CPU.
"""

import copy
import os
import random

import pytest
import torch

from repro.kernels import fast_paths, native
from repro.kernels.gpu import launch, layer, spectral
from repro.nn import MaxoutConv2d
from repro.optim import Momentum

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
if DEVICE == "cpu":
    os.environ["TRITON_INTERPRET"] = "1"  # read when Triton is imported
pytest.importorskip("triton")


@pytest.fixture(autouse=True)
def launched(monkeypatch):
    """The names of the Triton kernels that have run."""
    from repro.kernels.gpu import programs

    names = []

    class Recorded:
        def __init__(self, name):
            self.name, self.kernel = name, getattr(programs, name)

        def __getitem__(self, grid):
            names.append(self.name)
            return self.kernel[grid]

    for name in ("max_pool_forward", "max_pool_backward", "gather_patches", "momentum_update"):
        monkeypatch.setattr(programs, name, Recorded(name))
    monkeypatch.setattr(launch, "works_on", lambda device: device.type == DEVICE)
    monkeypatch.setattr(native, "accepts", lambda *_: False)
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        yield names


def random_layer(seed):
    rng = random.Random(seed)
    kernel, channels = rng.choice([1, 3, 4, 5]), rng.choice([1, 3, 6])
    size = rng.randint(7, 9), rng.randint(7, 9)
    module = MaxoutConv2d(
        channels,
        units=rng.choice([1, 5, 16]),
        pieces=rng.choice([1, 2, 3]),
        kernel_size=kernel,
        padding=rng.randint(0, kernel),
        pool_size=rng.randint(1, 3),
        pool_stride=rng.randint(1, 3),
        tied_bias=seed % 2 == 0,
        input_size=size,
        min_zero=rng.random() < 0.3,
        activation=torch.nn.Tanh() if rng.random() < 0.2 else None,
    )
    with torch.no_grad():
        module.weight.normal_(0, 0.2)
        module.bias.normal_()
    return module.to(DEVICE), torch.randn(2, channels, *size, device=DEVICE)


def compare_with_float64(measure, module, x):
    exact = x.detach().double().requires_grad_(x.requires_grad)
    with fast_paths(False):
        expected = measure(copy.deepcopy(module).double(), exact)
    torch.testing.assert_close(
        measure(module, x), expected, rtol=1e-4, atol=1e-4, check_dtype=False
    )


def output_and_gradients(module, x):
    h = module(x)
    weights = torch.arange(h.numel(), device=DEVICE).cos().view(h.shape)
    inputs = [t for t in (x, *module.parameters()) if t.requires_grad]
    return h, torch.autograd.grad((h * weights).sum(), inputs)


@pytest.mark.parametrize("method", layer.CONVOLUTIONS)
@pytest.mark.parametrize("seed", range(10))
def test_each_convolution_gives_the_plain_outputs_and_gradients(
    method, seed, launched, monkeypatch
):
    monkeypatch.setattr(layer, "choose_convolution", lambda *_: method)
    module, x = random_layer(seed)
    compare_with_float64(output_and_gradients, module, x.requires_grad_(method != "patches"))
    assert launched[-2:] == ["max_pool_forward", "max_pool_backward"]


@pytest.mark.parametrize("method", ["cudnn", "spectral"])
@pytest.mark.parametrize("seed", range(4))
def test_a_gradient_penalty_can_be_differentiated(method, seed, launched, monkeypatch):
    def penalty_gradients(module, x):
        inputs = [x, *module.parameters()]
        gradients = torch.autograd.grad(module(x).sin().mean(), inputs, create_graph=True)
        return torch.autograd.grad(100 * sum(g.square().sum() for g in gradients), inputs)

    monkeypatch.setattr(layer, "choose_convolution", lambda *_: method)
    module, x = random_layer(seed)
    compare_with_float64(penalty_gradients, module, x.requires_grad_())
    assert "max_pool_forward" in launched


def test_an_image_that_needs_a_gradient_gets_one(launched):
    module = MaxoutConv2d(3, 4, 2, 3, pool_size=2, pool_stride=2).to(DEVICE)
    x = torch.randn(2, 3, 8, 8, device=DEVICE, requires_grad=True)
    compare_with_float64(output_and_gradients, module, x)
    assert "gather_patches" not in launched


def test_a_nan_reaches_the_output():
    module = MaxoutConv2d(1, 2, 2, 1, pool_size=2, pool_stride=2).to(DEVICE)
    x = torch.randn(1, 1, 4, 4, device=DEVICE)
    x[0, 0, 0, 1] = torch.nan
    assert module(x)[0, 0].isnan().tolist() == [[True, False], [False, False]]


def test_the_small_cifar_net_takes_the_convolutions_that_were_timed():
    layers = [(3, 96, 8, 32, 4), (48, 256, 8, 16, 3), (128, 256, 5, 7, 3)]
    chosen = [
        layer.choose_convolution(torch.empty(128, c, side, side), torch.empty(f, c, k, k), padding)
        for c, f, k, side, padding in layers
    ]
    assert chosen == ["patches", "spectral", "spectral"]


def test_in_bf16_the_frequency_domain_is_within_a_percent():
    x, weight = torch.randn(2, 16, 16, 48).relu(), torch.randn(8, 8, 48, 32)
    exact = torch.conv2d(x.permute(0, 3, 1, 2), weight.permute(3, 2, 0, 1), padding=3)
    z = spectral.convolve(*(t.to(DEVICE, torch.bfloat16) for t in (x, weight)), padding=3)
    assert (z.cpu().permute(0, 3, 1, 2) - exact).norm() < 0.01 * exact.norm()


@pytest.mark.parametrize("shape", [(7,), (1, 1), (5, 33), (4, 3, 5, 5)])
@pytest.mark.parametrize("max_norm", [None, 1.0])
def test_the_fused_update_is_the_plain_one(shape, max_norm, launched):
    start, *gradients = 0.15 * torch.randn(4, *shape, device=DEVICE)

    def trained(number):
        parameter = torch.nn.Parameter(start.clone())
        optimizer = Momentum([parameter], 0.1, lr_scale=0.5, max_norm=max_norm)
        for index, gradient in enumerate(gradients):
            optimizer.param_groups[0].update(lr=number(1 / (1 + index)), momentum=number(index / 4))
            parameter.grad = gradient.clone()
            optimizer.step()
        return parameter, optimizer.state[parameter]

    torch.testing.assert_close(trained(lambda v: torch.tensor(v, device=DEVICE)), trained(float))
    assert launched == ["momentum_update"] * 3


def test_gradients_that_do_not_lie_in_memory(launched):
    module = MaxoutConv2d(6, 2, 2, 3, pool_size=2, pool_stride=2).to(DEVICE)
    x = torch.randn(1, 6, 5, 5, device=DEVICE, requires_grad=True)

    def batched_and_zero(module, x):
        jacobian = torch.autograd.functional.jacobian(module, x, vectorize=True)
        return jacobian, torch.autograd.grad(module(x).sgn().sum(), x)

    compare_with_float64(batched_and_zero, module, x)
    assert "max_pool_forward" in launched
