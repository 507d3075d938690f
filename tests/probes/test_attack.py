"""The adversarial attack, on linear classifiers whose worst case can be worked out by hand."""

import math

import pytest
import torch
from torch import nn

from repro.data.examples import Examples
from repro.nn.network import Layer, Network
from repro.probes import Attack
from repro.probes.probe import Data, Part


def measure(weights, x, y, **settings):
    weights, x = torch.tensor(weights, dtype=torch.float32), torch.tensor(x, dtype=torch.float32)
    layer = Layer(nn.Linear, init=lambda parameter: parameter.copy_(weights))
    network = Network([layer], weights.shape[1:], len(weights)).eval()
    part = Part(Examples(x, torch.tensor(y), None), torch.arange(len(x)))
    with torch.no_grad():
        return Attack(**settings).measure(network, Data(part, part, part))


def test_the_attack_takes_epsilon_times_the_weights_l1_norm_from_the_margin():
    x = [[1, 0], [0.5, 0], [0, 0.25], [0, 1]]  # margins of 1, 0.5, 0.5 and 2
    found = measure([[1, -2], [0, 0]], x, [0, 0, 1, 1], epsilon=0.25)
    confidence = 1 / (1 + math.exp(0.5 - 0.25 * 3))
    assert found == pytest.approx({"error": 0.5, "exact_error": 0.5, "confidence": confidence})


def test_without_a_mistake_there_is_no_confidence():
    assert measure([[1], [0]], [[1]], [0], epsilon=0) == {"error": 0, "exact_error": 0}


def test_only_the_exact_attack_moves_an_example_whose_probability_rounds_to_one():
    found = measure([[50], [0]], [[1]], [0], epsilon=1.5)
    assert found == {"error": 0, "exact_error": 1}


@pytest.mark.parametrize("setting", [{"epsilon": -1}, {"part": "train"}])
def test_a_wrong_setting_is_refused(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        Attack(**setting)
