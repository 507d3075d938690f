"""The paper's update and its schedules, for any PyTorch model."""

from repro.optim.momentum import Momentum, max_norm_
from repro.optim.schedules import ExponentialDecay, LinearDecay, MomentumRamp

__all__ = ["ExponentialDecay", "LinearDecay", "Momentum", "MomentumRamp", "max_norm_"]
