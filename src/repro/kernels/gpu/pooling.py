"""The bias, the maximum over pieces and the spatial max pooling as one operation."""

from typing import Any

import torch
from torch import Tensor

from repro.kernels.boundary import has_own_values
from repro.kernels.gpu.launch import launch, tile
from repro.kernels.layer import pooled_side

MOST_CANDIDATES = 256  # pieces times places in a window: a winner is stored in one byte


def max_pool(z: Tensor, bias: Tensor | None, pieces: int, size: int, stride: int) -> Tensor:
    """(batch, height, width, pieces * units) to (batch, pooled height, pooled width, units).

    The channels of `z` run piece by piece. `bias` is in the layer's own order, unit by unit.
    """
    _, height, width, filters = z.shape
    sizes = {
        "HEIGHT": height,
        "WIDTH": width,
        "POOLED_HEIGHT": pooled_side(height, size, stride),
        "POOLED_WIDTH": pooled_side(width, size, stride),
        "UNITS": filters // pieces,
        "PIECES": pieces,
        "SIZE": size,
        "STRIDE": stride,
    }
    return _MaxPool.apply(z.contiguous(), bias if bias is None else bias.contiguous(), sizes)


class _MaxPool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, z: Tensor, bias: Tensor | None, sizes: dict[str, int]) -> Tensor:
        h = z.new_empty(len(z), sizes["POOLED_HEIGHT"], sizes["POOLED_WIDTH"], sizes["UNITS"])
        winners = torch.empty_like(h, dtype=torch.uint8)
        windows = h.shape[:3].numel()
        grid, sides = tile(windows, sizes["UNITS"], 1024)
        launch("max_pool_forward", grid, z, bias, h, winners, windows, **sizes, **sides)
        ctx.sizes, ctx.shape, ctx.winners = sizes, z.shape, winners
        return h

    @staticmethod
    def backward(ctx: Any, grad_h: Tensor) -> tuple[Tensor | None, ...]:
        winners, sizes, has_bias = ctx.winners, ctx.sizes, ctx.needs_input_grad[1]
        units, pieces = sizes["UNITS"], sizes["PIECES"]
        # The kernel gives no second derivative, and needs a gradient that lies in memory.
        if torch.is_grad_enabled() or not has_own_values(grad_h):
            flat = grad_h.new_zeros(len(grad_h), ctx.shape[1:].numel())
            grad_z = flat.scatter_add(
                1, _places(winners, sizes), grad_h.reshape(len(grad_h), -1)
            ).view(ctx.shape)
            sums = grad_z.view(-1, pieces, units).transpose(1, 2).float() if has_bias else None
        else:
            grad_z, positions = grad_h.new_empty(ctx.shape), ctx.shape[:3].numel()
            grid, sides = tile(positions, units, 2048)
            sums = grad_h.new_empty(grid[0], units, pieces, dtype=torch.float) if has_bias else None
            tensors = grad_h.contiguous(), winners, grad_z, sums
            launch("max_pool_backward", (*grid, pieces), *tensors, positions, **sizes, **sides)
        return grad_z, None if sums is None else sums.sum(0).reshape(-1), None


def _places(winners: Tensor, sizes: dict[str, int]) -> Tensor:
    """Where each winner lies in its image's flattened z."""
    size, stride, code = sizes["SIZE"], sizes["STRIDE"], winners.long()
    y, x, unit = (torch.arange(side, device=code.device) for side in code.shape[1:])
    row, column = y[:, None, None] * stride + code // size % size, x[:, None] * stride + code % size
    piece = (row * sizes["WIDTH"] + column) * sizes["PIECES"] + code // size**2
    return (piece * sizes["UNITS"] + unit).flatten(1)
