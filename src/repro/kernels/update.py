"""The momentum update and the max-norm constraint, in one pass over memory."""

import math

import torch
from torch import Tensor

from repro.kernels import native


def can_fuse_update(parameter: Tensor, velocity: Tensor, grad: Tensor) -> bool:
    tensors = parameter, velocity, grad
    return native.accepts(*tensors) and all(
        t.dtype == torch.float32 and t.is_contiguous() and t.shape == parameter.shape
        for t in tensors
    )


def fused_update(
    parameter: Tensor,
    velocity: Tensor,
    grad: Tensor,
    lr: float,
    momentum: float,
    max_norm: float | None,
) -> None:
    """Take the step of `repro.optim.Momentum` in place. `max_norm` limits each `parameter[i]`."""
    rows = len(parameter) if parameter.dim() > 1 else 1
    shape = rows, parameter.numel() // rows
    settings = map(float, (lr, momentum, math.inf if max_norm is None else max_norm))
    native.call("momentum_update", parameter, velocity, grad, *shape, *settings)
    # Autograd cannot see the write, and must still catch a backward pass over stale weights.
    torch.autograd.graph.increment_version((parameter, velocity))
