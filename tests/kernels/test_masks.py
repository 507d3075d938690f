"""The statistics of dropout's masks. Every bound is five standard errors."""

import pytest
import torch

from repro.nn import Dropout

SIZE = 1 << 18


def draw(p, size=SIZE):
    return Dropout(p, rescale=False)(torch.ones(size))


def assert_uncorrelated(a, b):
    assert torch.corrcoef(torch.stack([a, b]))[0, 1].abs() < 5 / len(a) ** 0.5


@pytest.mark.parametrize("p", [0.001, 0.2, 0.5, 0.9])
def test_rate_overall_and_in_each_lane(library, p):
    lanes = draw(p).view(-1, 16)
    for kept, count in [(lanes.mean(), SIZE), (lanes.mean(0), len(lanes))]:
        assert (kept - (1 - p)).abs().max() < 5 * (p * (1 - p) / count) ** 0.5


@pytest.mark.parametrize("p", [0.2, 0.5])
def test_elements_are_independent(library, p):
    mask = draw(p)
    for lag in (1, 2, 3, 8, 16, 28, 240, 784, 1 << 16):
        assert_uncorrelated(mask[lag:], mask[:-lag])


def test_every_pattern_of_eight_is_as_likely(library):
    patterns = (draw(0.5).view(-1, 8) @ 2.0 ** torch.arange(8)).long().bincount(minlength=256)
    expected = SIZE / 8 / 256
    chi_squared = ((patterns - expected) ** 2 / expected).sum()
    assert abs(chi_squared - 255) < 5 * (2 * 255) ** 0.5


def test_calls_are_independent_down_to_the_last_element(library):
    assert_uncorrelated(draw(0.5), draw(0.5))
    masks = torch.stack([draw(0.5, 19) for _ in range(1000)])
    assert (masks.mean(0) - 0.5).abs().max() < 5 * 0.5 / 1000**0.5
    assert_uncorrelated(masks[:, -1], masks[:, -2])


def test_the_global_generator_decides_the_mask(library):
    state = torch.get_rng_state()
    first = draw(0.5)
    torch.set_rng_state(state)
    assert torch.equal(draw(0.5), first)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_gradient_has_the_same_mask_in_any_layout(library, dtype):
    x = (torch.rand(33, 7) + 1).to(dtype).T.requires_grad_()
    grad = torch.randn(33, 7).to(dtype).T
    with torch.autocast("cpu", torch.bfloat16):
        out = Dropout(0.5)(x)
    out.backward(grad)
    torch.testing.assert_close((out, x.grad), (2 * x * (out != 0), 2 * grad * (out != 0)))
