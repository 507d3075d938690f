"""The convolutional nets against two updates by the authors' code, on each of our paths."""

import functools
import os
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from repro.kernels import fast_paths, native
from repro.nn import Maxout, MaxoutConv2d
from repro.nn.network import Layer, Network
from repro.optim import Momentum

pytestmark = pytest.mark.reference

FOLDER = Path(
    os.environ.get("REPRO_REFERENCE_DIR") or Path(__file__).with_name("numbers")
).resolve()
TOLERANCE = {torch.float64: 2e-7, torch.float32: 1e-6}


@pytest.fixture(params=["conv_mnist.npz", "conv_cifar.npz"])
def ref(request):
    with np.load(FOLDER / request.param, allow_pickle=False) as file:
        return {key: torch.from_numpy(file[key]) for key in file}


@pytest.fixture
def kernels_called(monkeypatch):
    names, call = set(), native.call

    def record(name, *arguments):
        names.add(name)
        return call(name, *arguments)

    monkeypatch.setattr(native, "call", record)
    return names


def layer_from(ref, index):
    weight, pieces = ref[f"W{index}"][0], ref["pieces"][index].item()
    sizes = {"units": len(weight) // pieces, "pieces": pieces}
    if weight.dim() == 4:
        sizes |= {key: ref[key][index].item() for key in ("padding", "pool_size", "pool_stride")}
        sizes |= {"kernel_size": weight.shape[-1], "tied_bias": ref[f"b{index}"][0].dim() == 1}
    make = functools.partial(MaxoutConv2d if weight.dim() == 4 else Maxout, **sizes)
    return Layer(
        torch.nn.Linear if index == len(ref["pieces"]) - 1 else make,
        dropout=1 - ref["include_prob"][index].item(),
        rescale=ref["scale"][index].item() != 1,
        max_norm=ref["max_norm"][index].item(),
        lr_scale=ref["lr_scale"][index].item(),
    )


def check_two_updates(ref, dtype, copies=1):
    """Compare the outputs, and every parameter after each update.

    `copies` repeats the batch, which changes neither the mean loss nor its gradient.
    """

    def batch(key):
        return torch.cat([ref[key]] * copies)

    def assert_close(ours, theirs):
        torch.testing.assert_close(ours.detach().double(), theirs, rtol=0, atol=TOLERANCE[dtype])

    layers = [layer_from(ref, index) for index in range(len(ref["pieces"]))]
    network = Network(layers, ref["x"].shape[1:], ref["test_out"].shape[1]).to(dtype)
    parameters = {}
    for index, block in enumerate(network):
        parameters |= {f"W{index}": block.layer.weight, f"b{index}": block.layer.bias}
        mask = batch(f"mask{index}")
        block.dropout.register_forward_pre_hook(
            lambda _, inputs, mask=mask: (inputs[0], mask.view(inputs[0].shape))
        )
    x, labels = batch("x").to(dtype), batch("labels").long()
    with torch.no_grad():
        for key, parameter in parameters.items():
            parameter.copy_(ref[key][0])
        assert_close(network.eval()(x).softmax(1), batch("test_out"))

    optimizer = Momentum(network.parameter_groups(), ref["lr"].item(), ref["momentum"].item())
    for update in (1, 2):
        optimizer.zero_grad()
        F.cross_entropy(network.train()(x), labels).backward()
        optimizer.step()
        for key, parameter in parameters.items():
            step = (ref[key][update] - ref[key][update - 1]).abs().max()
            assert step > 100 * max(TOLERANCE.values()), key
            assert_close(parameter, ref[key][update])


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32], ids=str)
def test_the_plain_path(ref, dtype, kernels_called):
    with fast_paths(False):
        check_two_updates(ref, dtype)
    assert not kernels_called


@pytest.mark.parametrize(("copies", "forward"), [(1, "direct_forward"), (64, "spectral_forward")])
def test_the_compiled_path(ref, copies, forward, kernels_called):
    """A small batch takes the direct convolution, and a large one the frequency-domain one."""
    if not native.available():
        pytest.skip(native.load())
    check_two_updates(ref, torch.float32, copies)
    assert {forward, "conv_backward"} <= kernels_called
