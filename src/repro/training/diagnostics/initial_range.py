"""Finds how large a network's initial weights may safely be, by trying them on one batch.

A formula in the fan-in would not do, because pooling, maxout and dropout also scale the signal.
"""

from bisect import bisect_left
from functools import cache

import torch
from torch import Tensor

from repro.config.run import RunConfig
from repro.config.schema import Target
from repro.inference.build import build_network
from repro.training import randomness

RANGES = (0.005, 0.007, 0.01, 0.015, 0.02, 0.025, 0.03, 0.04, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3)
# The largest safe standard deviation of the untrained logits. The recipes begin with a plateau
# when it is 1e-4, and diverge when it is 7.
MAX_LOGIT_SPREAD = 0.3


def larger_range(config: RunConfig, x: Tensor, classes: int) -> float | None:
    """Return the largest safe `init.range`, or None if the run's weights start about that large."""

    @cache
    def spread(limit: float) -> float:
        init = Target.model_validate({"_target_": "repro.nn.init.uniform", "range": limit})
        return _logit_spread(config.model_copy(update={"init": init}), x, classes)

    # The spread grows with the range, and NaN counts as too large.
    safe = RANGES[: bisect_left(RANGES, True, key=lambda r: not spread(r) <= MAX_LOGIT_SPREAD)]
    return safe[-1] if safe and spread(safe[-1]) > 2 * _logit_spread(config, x, classes) else None


@torch.no_grad()
def _logit_spread(config: RunConfig, x: Tensor, classes: int) -> float:
    """The standard deviation of the untrained network's logits, with dropout on."""
    network = build_network(config, x.shape[1:], classes).to(x.device)
    with randomness.fork_rng(x.device, config.seed, "start"):
        return float(network(x).cpu().double().std())  # MPS has no float64
