"""Weight initialisations. Each fills, in place, a weight whose first axis is the outputs."""

import math

from torch import Tensor


def uniform(weight: Tensor, range: float) -> None:
    """Draw uniformly from [-range, range], whatever the layer's size, as the paper does."""
    if range < 0:
        raise ValueError(f"range must not be negative, but is {range}")
    weight.uniform_(-range, range)


def normal(weight: Tensor, std: float) -> None:
    """Draw from N(0, std²), whatever the layer's size."""
    if std < 0:
        raise ValueError(f"std must not be negative, but is {std}")
    weight.normal_(0, std)


def by_fan_in(weight: Tensor, gain: float) -> None:
    """Draw from N(0, gain / fan_in). A gain of 1 is Xavier initialisation, and 2 is He's."""
    if gain < 0:
        raise ValueError(f"gain must not be negative, but is {gain}")
    weight.normal_(0, math.sqrt(gain / weight[0].numel()))


def keep(weight: Tensor) -> None:
    """Leave the weight as its module made it. Biases are then left alone too."""


def from_run(
    weight: Tensor, run: str, range: float, new_output: bool = False, fingerprint: str = ""
) -> None:
    """Draw a new output layer's weight as `uniform` does, for a network that starts from `run`.

    The other weights are copied from that run. `fingerprint` identifies them, once they are read.
    """
    uniform(weight, range)
