"""Initialisations. Each fills a weight, whose first axis runs over outputs, in place."""

import math

from torch import Tensor


def uniform(weight: Tensor, range: float) -> None:
    """Uniform in [-range, range], whatever the layer's size: the paper's."""
    if range < 0:
        raise ValueError(f"range must not be negative, but is {range}")
    weight.uniform_(-range, range)


def normal(weight: Tensor, std: float) -> None:
    """N(0, std²), whatever the layer's size."""
    if std < 0:
        raise ValueError(f"std must not be negative, but is {std}")
    weight.normal_(0, std)


def by_fan_in(weight: Tensor, gain: float) -> None:
    """N(0, gain / fan_in): Xavier's with a gain of 1, and He's with 2."""
    if gain < 0:
        raise ValueError(f"gain must not be negative, but is {gain}")
    weight.normal_(0, math.sqrt(gain / weight[0].numel()))
