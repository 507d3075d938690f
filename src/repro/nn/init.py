"""Initialisations. Each fills a weight, whose first axis runs over outputs, in place."""

from torch import Tensor


def uniform(weight: Tensor, range: float) -> None:
    """Uniform in [-range, range], whatever the layer's size: the paper's."""
    if range < 0:
        raise ValueError(f"range must not be negative, but is {range}")
    weight.uniform_(-range, range)
