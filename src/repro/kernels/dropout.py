"""Dropout in one pass, with no mask in memory."""

from typing import Any

import torch
from torch import Tensor

from repro.kernels import boundary, native


def dropout(x: Tensor, p: float, scale: float) -> Tensor:
    """Zero each element with probability `p`, and multiply the others by `scale`."""
    return _SeededDropout.apply(x, draw_seed(), float(p), float(scale))


def draw_seed() -> int:
    """Draw the seed of one dropout mask from PyTorch's global generator."""
    return int(torch.randint(2**63 - 1, (), device="cpu"))


class _SeededDropout(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, seed: int, p: float, scale: float) -> Tensor:
        ctx.settings = seed, p, scale
        values = x.float().contiguous()
        out = torch.empty_like(values)
        native.call("dropout", values, out, x.numel(), seed, p, scale)
        return out.to(x.dtype)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        if boundary.has_own_values(grad):
            return _SeededDropout.apply(grad, *ctx.settings), None, None, None
        ones = torch.ones(grad.shape, dtype=grad.dtype, device="cpu")
        return grad * _SeededDropout.apply(ones, *ctx.settings), None, None, None
