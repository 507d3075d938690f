"""A whole maxout layer as one compiled operation: affine map, max over pieces, and pooling.

Under bfloat16 autocast, on a processor that has it, the forward pass multiplies in bfloat16. Sums,
results and the sparse backward pass stay in float32.
"""

import ctypes
import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from repro.kernels import boundary, native
from repro.kernels.choice import prefers_rowwise, prefers_spectral
from repro.kernels.spectral import factored_transforms, row_transforms


class LayerSizes(ctypes.Structure):
    """The sizes of one call. Mirrors csrc/layer.h."""

    _fields_ = tuple(
        (name, ctypes.c_int64)
        for name in (
            *("batch", "channels", "height", "width"),
            *("units", "pieces", "kernel", "padding", "pool_size", "pool_stride", "tied_bias"),
            *("out_height", "out_width", "pooled_height", "pooled_width", "bf16_allowed"),
        )
    )


def fused_dense(x: Tensor, weight: Tensor, bias: Tensor, pieces: int) -> Tensor:
    """Apply a dense maxout layer: (..., in_features) to (..., units)."""
    layer = dense_sizes(x.numel() // x.shape[-1], weight, pieces, _bf16_allowed())
    return _apply(x, weight, bias, layer, (*x.shape[:-1], layer.units))


def dense_sizes(batch: int, weight: Tensor, pieces: int, bf16: bool) -> LayerSizes:
    filters, inputs = weight.shape
    return LayerSizes(
        batch, inputs, 1, 1, filters // pieces, pieces, 1, 0, 1, 1, 1, 1, 1, 1, 1, bf16
    )


def fused_conv(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    pieces: int,
    padding: int,
    pool_size: int,
    pool_stride: int,
) -> Tensor:
    """Apply a convolutional maxout layer: (batch, channels, ...) to (batch, units, ...)."""
    units, kernel = len(weight) // pieces, weight.shape[-1]
    out = [side + 2 * padding - kernel + 1 for side in x.shape[2:]]
    pooled = [pooled_side(side, pool_size, pool_stride) for side in out]
    settings = units, pieces, kernel, padding, pool_size, pool_stride, bias.dim() == 1
    layer = LayerSizes(*x.shape, *settings, *out, *pooled, _bf16_allowed())
    return _apply(x, weight, bias, layer, (len(x), units, *pooled))


def _bf16_allowed() -> bool:
    return torch.is_autocast_enabled("cpu") and torch.get_autocast_dtype("cpu") == torch.bfloat16


def pooled_side(side: int, size: int, stride: int) -> int:
    """Count the pooling windows along a side. The last may overhang, but must start inside."""
    return min(math.ceil((side - size) / stride) + 1, math.ceil(side / stride))


def _apply(
    x: Tensor, weight: Tensor, bias: Tensor, layer: LayerSizes, shape: tuple[int, ...]
) -> Tensor:
    return _Maxout.apply(*(t.float().contiguous() for t in (x, weight, bias)), layer, shape)


def _pointers(matrices: tuple[Tensor, ...]) -> ctypes.Array[ctypes.c_void_p]:
    """Pack the matrices' addresses, which C++ reads as a struct with the same fields."""
    return (ctypes.c_void_p * len(matrices))(*(matrix.data_ptr() for matrix in matrices))


class _Maxout(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, layer: LayerSizes, shape: tuple[int, ...]
    ) -> Tensor:
        h, winner = x.new_empty(shape), x.new_empty(shape, dtype=torch.int32)
        tensors = x, weight, bias, h, boundary.address(winner, dtype=torch.int32)
        if weight.dim() == 2:
            native.call("dense_forward", layer, *tensors)
        elif prefers_spectral(x, weight, layer.padding):
            t = factored_transforms(layer.height, layer.width, layer.kernel, layer.padding)
            native.call("spectral_forward", layer, _pointers(t), *tensors)
        elif not layer.bf16_allowed and prefers_rowwise(x, weight, layer.padding):
            rows = row_transforms(layer.width, layer.kernel, layer.padding)
            native.call("rowwise_forward", layer, _pointers(rows), *tensors)
        else:
            native.call("direct_forward", layer, *tensors)
        # The winners are not among the saved tensors, which a user's hook may round.
        ctx.layer, ctx.winner, ctx.shapes = layer, winner, (x.shape, weight.shape, bias.shape)
        ctx.save_for_backward(x, weight, bias)
        return h

    @staticmethod
    def backward(ctx: Any, grad_h: Tensor) -> tuple[Tensor | None, ...]:
        inputs = [tensor.float().contiguous() for tensor in ctx.saved_tensors]
        winner, needed = ctx.winner, ctx.needs_input_grad[:3]
        twice = torch.is_grad_enabled()  # the caller wants a second derivative
        grads: list[Tensor | None]
        if twice or not all(map(boundary.has_own_values, (grad_h, *inputs))):
            with torch.enable_grad():
                # Fresh views, so that a weight which also helped to make x is not counted twice.
                inputs = [t.view_as(t) if twice else t.detach().requires_grad_() for t in inputs]
                h = _gather_winners(ctx.layer, inputs[0], inputs[1], inputs[2], winner)
            grads = [
                torch.autograd.grad(h, t, grad_h, retain_graph=True, create_graph=twice)[0]
                if wanted
                else None
                for t, wanted in zip(inputs, needed, strict=True)
            ]
        else:
            x, weight, _ = map(boundary.address, inputs, ctx.shapes)
            grads = [
                torch.empty_like(t) if wanted else None
                for t, wanted in zip(inputs, needed, strict=True)
            ]
            grad_h = grad_h.contiguous()
            native.call(
                "dense_backward" if inputs[1].dim() == 2 else "conv_backward",
                ctx.layer,
                boundary.address(grad_h, winner.shape),
                boundary.address(winner, dtype=torch.int32),
                *(x, weight, *grads),
            )
        return *grads, None, None


def _gather_winners(
    layer: LayerSizes, x: Tensor, weight: Tensor, bias: Tensor, winner: Tensor
) -> Tensor:
    """Recompute the layer's output in PyTorch operations, which autograd can differentiate."""
    if weight.dim() == 2:
        z = F.linear(x, weight, bias)
    else:
        z = F.conv2d(x, weight, padding=layer.padding)
        z = z + (bias[:, None, None] if layer.tied_bias else bias)
    by_unit = layer.batch, layer.units, -1
    return z.reshape(by_unit).gather(2, winner.view(by_unit).long()).view(winner.shape)
