"""Optimizers and learning rate schedules, the paper's among them, for any PyTorch model."""

from repro.optim.adamw import AdamW
from repro.optim.momentum import Momentum, max_norm_
from repro.optim.muon import Muon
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
    "AdamW",
    "Constant",
    "Cosine",
    "Exponential",
    "ExponentialDecay",
    "InverseTime",
    "LinearDecay",
    "Momentum",
    "MomentumRamp",
    "Muon",
    "Plateau",
    "StepDecay",
    "max_norm_",
]
