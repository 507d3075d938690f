"""What dropout does to values. tests/kernels/test_masks.py has the statistics of its masks."""

import pytest
import torch

from repro.nn import Dropout, fast_paths


@pytest.fixture(autouse=True, params=[True, False], ids=["fast", "plain"])
def _both_paths(request):
    torch.manual_seed(0)
    with fast_paths(request.param):
        yield


@pytest.mark.parametrize(("rescale", "survivor"), [(True, 1.25), (False, 1.0)])
def test_survivors_are_rescaled_only_if_asked(rescale, survivor):
    assert Dropout(0.2, rescale)(torch.ones(1000)).unique().tolist() == [0, survivor]


def test_nothing_is_dropped_in_evaluation_or_at_rate_zero():
    x = torch.randn(10)
    assert Dropout(0.5).eval()(x) is x
    assert Dropout(0.0)(x) is x


def test_maps_are_dropped_by_the_pixel():
    kept = Dropout(0.5, rescale=False)(torch.ones(4, 3, 16, 16)).mean((2, 3))
    assert ((kept > 0.3) & (kept < 0.7)).all()


def test_a_given_mask_replaces_the_draw():
    assert Dropout(0.5)(torch.ones(3), torch.tensor([True, False, True])).tolist() == [2, 0, 2]


def test_nan_is_not_hidden():
    assert Dropout(0.5)(torch.full((50,), torch.nan)).isnan().all()


@pytest.mark.parametrize("p", [-0.1, 1.0])
def test_impossible_rates_are_refused(p):
    with pytest.raises(ValueError, match="p must be"):
        Dropout(p)
