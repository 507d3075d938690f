"""PyTorch still has the private names that we use, and losing one costs only speed."""

import re
from operator import attrgetter
from pathlib import Path

import pytest
import torch
from torch import nn
from torch.autograd import forward_ad

from repro import kernels
from repro.kernels import hardware, native, torch_internals
from repro.nn import Dropout, Maxout, MaxoutConv2d

NEEDED = ["_functorch_active", "_forward_ad_level", "_extension_path"]


@pytest.fixture
def rename(monkeypatch):
    """Makes one lookup fail. PyTorch itself uses these names, so they cannot be deleted."""
    monkeypatch.setattr(native, "load", native.load.__wrapped__)
    monkeypatch.setattr(torch_internals, "parallel_for", torch_internals.parallel_for.__wrapped__)
    return lambda lookup: monkeypatch.setattr(torch_internals, lookup, attrgetter("_renamed"))


def test_this_pytorch_has_every_name(compiled):
    assert torch_internals.missing() is None
    assert torch_internals._avx512_bf16_supported(torch)() in (True, False)


def test_transforms_are_noticed():
    seen = [torch_internals.transforms_may_be_active()]

    def look(x):
        seen.append(torch_internals.transforms_may_be_active())
        return x

    torch.vmap(look)(torch.zeros(2))
    with forward_ad.dual_level():
        look(None)
    assert seen == [False, True, True]


@pytest.mark.parametrize("lookup", NEEDED)
def test_the_layers_fall_back_to_plain_pytorch_and_say_why(rename, calls, lookup):
    conv = MaxoutConv2d(1, 2, 2, 3, pool_size=2, pool_stride=2)
    net, x = nn.Sequential(Dropout(), conv, nn.Flatten(), Maxout(8, 3, 2)), torch.randn(2, 1, 6, 6)

    def gradients():
        torch.manual_seed(0)
        return torch.autograd.grad(net(x).sum(), list(net.parameters()))

    with kernels.fast_paths(False):
        expected = gradients()
    rename(lookup)
    with kernels.flush_denormals():
        torch.testing.assert_close(gradients(), expected)
    assert not calls
    assert re.search("_renamed.*another version of PyTorch", hardware.fallback_warning())


def test_bf16_is_not_chosen_if_support_for_it_is_unknown(rename):
    rename("_avx512_bf16_supported")
    assert not kernels.native_bf16("cpu")


def test_no_other_module_of_the_layers_uses_a_private_name():
    package = Path(kernels.__file__).parent
    paths = [*package.glob("*.py"), *package.with_name("nn").glob("*.py")]
    private = re.compile(r"\b(torch|forward_ad|nn|F)(\.\w+)*\._(?!_)")
    users = {path.name for path in paths if private.search(path.read_text(encoding="utf-8"))}
    assert users <= {"torch_internals.py"}
