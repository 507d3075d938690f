"""Each toy problem against an answer that is known without it."""

import math

import numpy as np
import pytest
import torch

from repro import toys


@pytest.fixture(autouse=True)
def _seeded_on_one_thread():
    """Run as a study runs a toy problem. On a busy machine, more threads are far slower."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    yield
    torch.set_num_threads(threads)


def test_a_unit_is_the_maximum_of_its_pieces_and_finds_the_absolute_value():
    found = toys.one_unit("absolute", pieces=2)
    np.testing.assert_allclose(found["fit"], np.maximum(found["piece/1"], found["piece/2"]))
    np.testing.assert_allclose(found["fit"], np.abs(found["x"]), atol=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_with_one_piece_each_two_units_find_the_least_squares_line(seed):
    torch.manual_seed(seed)
    found = toys.difference_of_units(pieces=1, steps=300)
    x, target = np.array(found["x"]), np.array(found["target"])
    best = np.polyval(np.polyfit(x, target, 1), x)
    assert found["error"] == pytest.approx((best - target).std() / target.std(), abs=0.02)


def test_xor_needs_two_pieces():
    assert toys.xor(pieces=1)["test_error"] > 0.2
    assert toys.xor(pieces=2)["test_error"] < 0.02


def test_a_penalty_that_outweighs_the_data_leaves_no_border():
    assert toys.capacity(units=20, l2=10, steps=200)["border"] == 0


def test_an_optimizers_path_starts_against_the_gradient():
    found = toys.descent(0.5, {"SGD": {"class": "torch.optim.SGD"}}, steps=1)
    start, end = np.array(found["path/SGD"])
    c, s = math.cos(math.radians(25)), math.sin(math.radians(25))
    curvature = np.array([[c, -s], [s, c]]) @ np.diag([0.5, 8]) @ np.array([[c, s], [-s, c]])
    gradient = math.exp(-start @ curvature @ start / 2) * curvature @ start
    np.testing.assert_allclose(end, start - 0.5 * gradient, atol=1e-3)


def test_small_weights_shrink_the_signal_by_their_deviation_times_the_root_of_the_width():
    spread = toys.deep_tanh(std=0.001, depth=3, units=400)["spread"]
    assert spread == pytest.approx([0.02, 0.02**2, 0.02**3], rel=0.03)


def test_a_slope_is_the_derivative():
    found = toys.activation_curves(tanh=torch.nn.Tanh())
    np.testing.assert_allclose(found["slope/tanh"], np.cosh(found["x"]) ** -2, atol=2e-4)


def test_an_average_of_nets_is_never_worse_than_its_members_on_average():
    found = toys.bagging(bootstrap=True, nets=3, units=10, steps=20)
    assert found["error"][0] > found["error"][1] > found["error"][2] > 0
    assert found["expected"][0] == found["v"] > found["c"]


# The next three fit for the default number of steps, which the suites' tests cut short.


@pytest.mark.slow
def test_the_difference_of_two_units_of_16_pieces_fits_a_sine_wave():
    found = toys.difference_of_units(pieces=16)
    np.testing.assert_allclose(found["fit"], np.subtract(found["h1"], found["h2"]), atol=1e-3)
    residual = found["fit"] - np.sin(1.5 * math.pi * np.array(found["x"]))
    assert np.sqrt(np.mean(residual**2) / 0.5) < 0.05  # Figure 3's band


@pytest.mark.slow
def test_100_units_memorise_the_flipped_labels_unless_their_weights_decay():
    plain, decayed = toys.capacity(units=100), toys.capacity(units=100, l2=0.01)
    assert plain["train_error"] < 1 / 14 < decayed["train_error"]  # half the flipped share
    assert plain["test_error"] > decayed["test_error"] > 1 / 7  # the flipped share


@pytest.mark.slow
def test_an_ensembles_error_follows_the_formula_measured_on_other_nets():
    found = toys.bagging(bootstrap=True, nets=4)
    assert found["error"] == pytest.approx(found["expected"], rel=0.1)
    assert found["all"] < found["single"] < 0.3  # guessing gives 0.9
