"""Whatever PyTorch hands the layers gives the plain result or an exception, and never a crash."""

import ctypes
import threading

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from repro.kernels import boundary, fast_paths, fast_paths_enabled, native
from repro.kernels.layer import LayerSizes
from repro.nn import Dropout, Maxout, MaxoutConv2d
from repro.nn.network import Layer, Network
from repro.optim import Momentum

pytestmark = pytest.mark.usefixtures("compiled")


@pytest.fixture(params=["dense", "convolution"])
def case(request):
    if request.param == "dense":
        layer, x = Maxout(20, 5, 3), torch.randn(4, 20)
    else:
        layer, x = MaxoutConv2d(2, 3, 4, 3), torch.randn(2, 2, 8, 8)
    nn.init.normal_(layer.weight, std=0.3)
    return layer, x.requires_grad_()


def assert_as_plain(compute, calls, **tolerance):
    with fast_paths(False):
        plain = compute()
    torch.testing.assert_close(compute(), plain, **tolerance)
    assert calls


def test_an_l1_loss_with_a_gradient_penalty(case, calls):
    layer, x = case

    def penalty_gradient():
        h = layer(x)
        (slope,) = torch.autograd.grad(F.l1_loss(h, torch.zeros_like(h)), x, create_graph=True)
        return torch.autograd.grad(slope.square().sum(), layer.weight)

    assert_as_plain(penalty_gradient, calls)


def test_batched_gradients(case, calls):
    layer, x = case
    assert_as_plain(lambda: torch.autograd.functional.jacobian(layer, x, vectorize=True), calls)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_tensors_saved_in_another_dtype(case, calls, dtype):
    layer, x = case

    def gradients():
        return torch.autograd.grad(layer(x).sum(), (x, layer.weight))

    exact = gradients()
    with torch.autograd.graph.saved_tensors_hooks(lambda t: t.to(dtype), lambda t: t):
        torch.testing.assert_close(gradients(), exact, rtol=0.02, atol=0.1)
    assert calls


def test_a_weight_that_shrinks_before_the_backward_pass_is_an_error(case):
    layer, x = case
    h = layer(x)
    layer.weight.data = layer.weight.data[:1].clone()
    with pytest.raises(RuntimeError, match="has shape"):
        h.sum().backward()


def test_dropout_and_the_update_take_a_gradient_that_is_only_a_zero():
    x = torch.randn(99, requires_grad=True)
    Dropout(0.5)(x).sgn().sum().backward()
    assert not x.grad.any()
    weight = nn.Parameter(torch.ones(7, 33))
    (weight.grad,) = torch.autograd.grad(weight.sgn().sum(), weight)
    Momentum([weight], lr=0.1).step()
    assert (weight == 1).all()


def test_batched_gradients_of_dropout_have_its_mask():
    x = torch.ones(50, requires_grad=True)
    h = Dropout(0.5)(x)
    (jacobian,) = torch.autograd.grad(h, x, torch.eye(50), is_grads_batched=True)
    torch.testing.assert_close(jacobian, h.diag())


def test_a_zero_input_does_not_hide_a_nan_weight():
    layer = Maxout(6, 3, 2)
    layer.weight.data[0, 0] = torch.nan
    assert layer(torch.zeros(1, 6)).isnan().tolist() == [[True, False, False]]


@pytest.mark.parametrize("bf16", [False, True])
@pytest.mark.parametrize("value", [torch.nan, torch.inf, -torch.inf])
def test_a_weight_that_is_not_finite_gives_what_pytorch_does(value, bf16):
    layer, x = Maxout(300, 50, 2), torch.ones(2, 300)
    layer.weight.data[97, 299], x[0, 299] = value, 0  # in the last of several tiles
    with fast_paths(False):
        expected = layer(x)
    with torch.autocast("cpu", enabled=bf16):
        torch.testing.assert_close(layer(x).float(), expected, equal_nan=True, rtol=0, atol=0.01)


def test_an_image_without_a_batch_axis():
    layer, x = MaxoutConv2d(1, 12, 2, 5), torch.rand(1, 28, 28)  # 24 filters, and 24 rows
    torch.testing.assert_close(layer(x), layer(x[None])[0])
    torch.testing.assert_close(layer.affine(x), layer.affine(x[None])[0])


def freed(tensor):
    tensor.untyped_storage().resize_(4)
    return tensor


@pytest.mark.parametrize(
    ("make", "fault"),
    [
        (lambda: torch.ones(3, 2).T, "not contiguous"),
        (lambda: torch.ones(2, 3, device="meta"), "not contiguous memory"),
        (lambda: torch.ones(2, 3).half(), "has dtype"),
        (lambda: torch.ones(3, 2), "has shape"),
        (lambda: freed(torch.ones(2, 3)), "larger than its storage"),
    ],
)
def test_the_boundary_refuses(make, fault):
    with pytest.raises(RuntimeError, match=fault):
        boundary.address(make(), (2, 3))


def test_a_kernel_that_cannot_allocate_raises():
    if hasattr(ctypes.CDLL(None), "__asan_init"):
        pytest.skip("AddressSanitizer ends the process at a failed allocation")
    sizes = LayerSizes(1, 2**50, 1, 1, 1, 2, 1, 0, 1, 1, 1, 1, 1, 1, 1, 0)
    with pytest.raises(MemoryError, match="ran out of memory"):
        native.call("direct_forward", sizes, *[None] * 5)  # it allocates before it reads


def test_each_thread_keeps_its_own_setting():
    seen, entered, left = [], threading.Event(), threading.Event()

    def other():
        seen.append(fast_paths_enabled())  # it follows the main thread
        with fast_paths(False):
            entered.set()
            left.wait()
            seen.append(fast_paths_enabled())

    with fast_paths(False):
        (thread := threading.Thread(target=other)).start()
        entered.wait()
    seen.append(fast_paths_enabled())
    left.set()
    thread.join()
    assert [*seen, fast_paths_enabled()] == [False, True, False, True]


def test_parameters_can_be_reset(case):
    layer, _ = case
    nn.init.ones_(layer.bias)
    layer.reset_parameters()
    assert 0.004 < layer.weight.abs().max() <= 0.005 and not layer.bias.any()


def test_a_network_can_be_sliced():
    hidden = Layer(lambda in_features: Maxout(in_features, 4, 2))
    network, x = Network([hidden, hidden, Layer(nn.Linear)], (6,), 3), torch.randn(2, 6)
    torch.testing.assert_close(network[-1](network[:-1](x)), network(x))
