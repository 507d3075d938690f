"""Each probe on a network small enough to work out by hand."""

import itertools
import math
from functools import partial

import pytest
import torch
from torch import nn

from repro import probes
from repro.data.examples import Examples
from repro.nn import Maxout, MaxoutConv2d
from repro.nn.network import Layer, Network
from repro.probes.averaging import arithmetic_mean, divergence, geometric_mean
from repro.probes.probe import Data, Part


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def data(x, y=None):
    x = torch.as_tensor(x, dtype=torch.float32)
    y = torch.zeros(len(x), dtype=torch.long) if y is None else torch.as_tensor(y)
    return Data(*[Part(Examples(x, y, None), torch.arange(len(x)))] * 3)


def network(*weights, pieces=1, min_zero=False, dropout=0.0):
    """Dense layers with these weights and no biases. The last is the softmax."""
    weights = [torch.tensor(weight, dtype=torch.float32) for weight in weights]
    makers = [
        partial(Maxout, units=len(w) // pieces, pieces=pieces, min_zero=min_zero)
        for w in weights[:-1]
    ]
    layers = [
        Layer(make, dropout, init=lambda p, weight=weight: p.copy_(weight))
        for make, weight in zip([*makers, nn.Linear], weights, strict=True)
    ]
    return Network(layers, weights[0].shape[1:], len(weights[-1])).eval()


ABSOLUTE = [[1], [-1]], [[1], [-1]]  # with two pieces


def test_activations():
    net = network([[1], [-1], [1], [2]], [[1, 0], [0, 1]], pieces=2)
    found = probes.Activations(examples=3, bins=4, low=-4, high=4).measure(
        net, data([[-3], [0], [1], [99]])
    )
    outputs = torch.tensor([3.0, -3, 0, 0, 1, 2])  # |x| and max(x, 2x)
    assert found["count"] == 6
    assert [found[key] for key in ("mean", "deviation", "negative", "near_zero")] == pytest.approx(
        [0.5, outputs.std().item(), 1 / 6, 2 / 6]
    )
    assert found["value"] == [-3, -1, 1, 3]
    assert found["density"] == pytest.approx([1 / 12, 0, 3 / 12, 2 / 12])


def test_filters_are_each_units_pieces_as_pictures():
    net = Network([Layer(partial(Maxout, units=30, pieces=2)), Layer(nn.Linear)], (1, 9, 8), 2)
    pictures, probe = data(torch.zeros(1, 1, 9, 8)), probes.Filters(units=3)
    assert abs(probe.measure(net, pictures)["smoothness"]) < 0.1
    net.h0.layer.weight.data = torch.arange(60.0 * 72).view(60, 72)
    found = probe.measure(net, pictures)
    assert torch.tensor(found["tiles"]).shape == (3, 2, 1, 9, 8)
    assert found["tiles"][2][1][0][3][4] == (2 * 2 + 1) * 72 + 3 * 8 + 4
    assert found["smoothness"] == pytest.approx(1)


@pytest.mark.parametrize(("min_zero", "unused"), [(False, 2), (True, 3)])
def test_unused_filters(min_zero, unused):
    """On positive inputs the steeper piece always wins, and a negative one loses to the 0."""
    net = network([[1], [2], [-1], [-2]], [[1, 0], [0, 1]], pieces=2, min_zero=min_zero)
    x = [[1]] * 300 + [[-1]]
    found = probes.UnusedFilters(examples=300).measure(net, data(x))
    assert found == {"h0": unused / 4, "all": unused / 4, "count": unused}
    assert probes.UnusedFilters().measure(net, data(x))["count"] == 2 * min_zero


def test_a_convolutions_filter_is_used_if_it_wins_anywhere():
    conv = partial(MaxoutConv2d, units=1, pieces=3, kernel_size=1)
    net = Network([Layer(conv), Layer(nn.Linear)], (1, 1, 2), 2).eval()
    net.h0.layer.weight.data = torch.tensor([1.0, 0.5, -1]).view(3, 1, 1, 1)
    assert probes.UnusedFilters().measure(net, data([[[[1, -1]]]]))["count"] == 1


def test_saturation():
    net = network([[1], [-1]], [[1, -1]], [[1], [-1]], min_zero=True)
    found = probes.Saturation().observe(net, data([[1], [2], [-1], [0]]), {})
    assert found == pytest.approx({"h0": 5 / 8, "h1": 2 / 4, "all": 7 / 12})


def test_sign_changes_are_shares_of_those_in_the_starting_state():
    net, probe, memory = network([[1]], [[1], [-1]]), probes.SignChanges(start=2), {}
    x = data([[-2], [-1], [1], [2], [3]])
    assert probe.observe(net, x, memory) == {}
    net.h0.layer.bias.data -= 1.5
    assert probe.observe(net, x, memory) == pytest.approx({"down": 1 / 3, "up": 0})
    net.h0.layer.bias.data += 3
    assert probe.observe(net, x, memory) == pytest.approx({"down": 0, "up": 2 / 3})
    assert probe.summarise({"epoch": [0, 1, 2, 3], "up": [None, 9, 1, 2]}) == {"mean_up": 1.5}


def test_the_clean_error_has_no_dropout():
    net, examples = network([[1], [-1]], dropout=0.9), data([[1], [1], [-1], [-1]], [0, 0, 1, 0])
    assert probes.CleanError().observe(net, examples, {}) == {"error": 0.25}
    assert probes.CleanError(examples=3).observe(net, examples, {}) == {"error": 0}


def test_gradient_variance():
    """With zero weights the gradient is 0 or ±1/2 / (1 - p), as the one input is dropped or not."""
    p, probe = 0.2, probes.GradientVariance(masks=1000)
    found = probe.observe(network([[0], [0]], dropout=p), data([[1]]), {})
    size = 0.5 / (1 - p)
    assert found["first_variance"] == pytest.approx(size**2 * p * (1 - p), rel=0.15)
    assert found["first_authors"] == pytest.approx((size * 2 * p * (1 - p)) ** 2, rel=0.3)
    quiet = probes.GradientVariance().observe(network(*ABSOLUTE, pieces=2), data([[1]]), {})
    assert max(quiet.values()) < 1e-12


def test_averaging_against_the_two_sub_networks_of_one_input():
    """Kept, the input gives logits of ±2. Dropped, it gives a tie, which goes to class 0."""
    net = network([[-1], [1]], dropout=0.5)
    found = probes.Averaging(counts=[1, 200]).measure(net, data([[1]] * 300, [1] * 300))
    scaled, kept, dropped = (1 / (1 + math.exp(-gap)) for gap in (2, 4, 0))

    def kl(p, q):
        return p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q))

    assert (found["n"], found["halved_error"], found["last_error"]) == ([1, 200], 0, 0)
    assert found["first_error"] == pytest.approx(0.5, abs=0.01)
    assert found["kl"] == pytest.approx(
        [(kl(scaled, kept) + kl(scaled, dropped)) / 2, 0], abs=0.002
    )
    assert found["reverse_kl"][0] == pytest.approx(
        (kl(kept, scaled) + kl(dropped, scaled)) / 2, abs=0.005
    )
    assert found["arithmetic_kl"][1] == pytest.approx(kl(scaled, (kept + dropped) / 2), abs=0.003)


@pytest.mark.parametrize(
    ("hidden", "activation", "exact"),
    [([], None, True), ([3, 2], None, True), ([3, 2], nn.Tanh(), False)],
    ids=["softmax regression", "stacked linear layers", "tanh"],
)
def test_halving_the_weights_against_every_mask(hidden, activation, exact):
    makers = [partial(Maxout, units=n, pieces=1, activation=activation) for n in hidden]
    layers = [Layer(make, dropout=0.5) for make in (*makers, nn.Linear)]
    net, x = Network(layers, (4,), 3).double(), torch.randn(5, 4, dtype=torch.double)
    for parameter in net.requires_grad_(False).parameters():
        parameter.normal_()

    def sub_network(bits):
        h = x
        for block, mask in zip(net.sampling(), torch.tensor(bits).split([4, *hidden]), strict=True):
            h = block.layer(block.dropout(h, mask))
        return h.log_softmax(1)

    masks = itertools.product([False, True], repeat=4 + sum(hidden))
    every, scaled = torch.stack(list(map(sub_network, masks))), net.eval()(x).log_softmax(1)
    gap = divergence(scaled, geometric_mean(every)).max()
    assert gap < 1e-12 if exact else gap > 1e-2
    assert divergence(scaled, arithmetic_mean(every)).max() > 1e-2
