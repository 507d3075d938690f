"""The paper's optimizer and learning rate schedules, for use with any PyTorch model."""

from repro.optim.momentum import Momentum, max_norm_
from repro.optim.schedules import (
    Constant,
    Cosine,
    Exponential,
    ExponentialDecay,
    InverseTime,
    LinearDecay,
    MomentumRamp,
    Plateau,
    StepDecay,
)

__all__ = [
    "Constant",
    "Cosine",
    "Exponential",
    "ExponentialDecay",
    "InverseTime",
    "LinearDecay",
    "Momentum",
    "MomentumRamp",
    "Plateau",
    "StepDecay",
    "max_norm_",
]
