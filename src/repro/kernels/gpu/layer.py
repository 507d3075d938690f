"""A convolutional maxout layer on a GPU: the cheapest of three convolutions, then fused pooling.

The choice looks at shapes and never at a clock, so a run takes the same path on every start.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from repro.kernels.choice import fits_conv, out_size
from repro.kernels.gpu import spectral
from repro.kernels.gpu.launch import MOST_VALUES, accepts, launch, tile
from repro.kernels.gpu.pooling import MOST_CANDIDATES, max_pool

SPECTRAL_SAVING = 2.0  # how many times fewer multiplications make up for its memory traffic
LARGEST_SPECTRAL_MAP = 1024  # positions; the transforms grow with their square
FEW_CHANNELS = 4  # cuDNN pads so few with zeros, and wastes most of its work


def can_fuse_conv(
    x: Tensor, weight: Tensor, bias: Tensor, pieces: int, padding: int, pool_size: int
) -> bool:
    if not (accepts(x, weight, bias) and fits_conv(x, weight, bias, padding, pool_size)):
        return False
    height, width = out_size(x, weight, padding)
    return (
        pieces * pool_size**2 <= MOST_CANDIDATES
        and len(x) * height * width * max(len(weight), weight[0].numel()) < MOST_VALUES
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
    """(batch, channels, height, width) to (batch, units, pooled height, pooled width)."""
    kind = x.device.type
    dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else torch.float32
    convolve = CONVOLUTIONS[choose_convolution(x, weight, padding)]
    with torch.autocast(kind, enabled=False):
        z = convolve(x, weight.unflatten(0, (-1, pieces)), padding, dtype)
        tied = bias.dim() == 1
        if not tied:
            z = z + _Permuted.apply(bias.unflatten(0, (-1, pieces)), (2, 3, 1, 0), dtype).flatten(2)
        h = max_pool(z, bias if tied else None, pieces, pool_size, pool_stride)
    return h.permute(0, 3, 1, 2)


def choose_convolution(x: Tensor, weight: Tensor, padding: int) -> str:
    batch, channels, height, width = x.shape
    if channels <= FEW_CHANNELS:
        return "cudnn" if x.requires_grad else "patches"
    out_height, out_width = out_size(x, weight, padding)
    direct = batch * out_height * out_width * weight.numel()
    cheaper = direct >= SPECTRAL_SAVING * spectral.multiplications(
        batch, height, width, weight, padding
    )
    return "spectral" if cheaper and height * width <= LARGEST_SPECTRAL_MAP else "cudnn"


# Each of these takes a weight of (units, pieces, channels, kernel, kernel), and gives z as
# (batch, height, width, pieces * units).
def _by_cudnn(x: Tensor, weight: Tensor, padding: int, dtype: torch.dtype) -> Tensor:
    filters = _Permuted.apply(weight, (1, 0, 3, 4, 2), dtype).flatten(0, 1).permute(0, 3, 1, 2)
    x = x.to(dtype).contiguous(memory_format=torch.channels_last)
    return F.conv2d(x, filters, padding=padding).permute(0, 2, 3, 1)


def _by_frequency(x: Tensor, weight: Tensor, padding: int, dtype: torch.dtype) -> Tensor:
    filters = _Permuted.apply(weight, (3, 4, 2, 1, 0), dtype).flatten(3)
    return spectral.convolve(x.to(dtype).permute(0, 2, 3, 1).contiguous(), filters, padding)


def _by_patches(x: Tensor, weight: Tensor, padding: int, dtype: torch.dtype) -> Tensor:
    """One product with a matrix of patches (im2col). `x` gets no gradient."""
    (batch, channels, height, width), kernel = x.shape, weight.shape[-1]
    out_height, out_width = out_size(x, weight, padding)
    patches = x.new_empty(batch, out_height * out_width, channels * kernel**2, dtype=dtype)
    positions = patches.shape[:2].numel()
    grid, sides = tile(positions, patches.shape[2], 2048)
    sizes = channels, height, width, out_height, out_width, kernel, padding
    launch("gather_patches", grid, x.contiguous(), patches, positions, *sizes, **sides)
    filters = _Permuted.apply(weight, (1, 0, 2, 3, 4), dtype).view(-1, patches.shape[2])
    # A product for each image, so that the weight's gradient is spread over the whole GPU.
    z = torch.bmm(patches, filters.T.expand(batch, -1, -1))
    return z.view(batch, out_height, out_width, -1)


CONVOLUTIONS = {"cudnn": _by_cudnn, "spectral": _by_frequency, "patches": _by_patches}


class _Permuted(torch.autograd.Function):
    """A contiguous copy with its axes reordered and its type changed, in one pass each way."""

    @staticmethod
    def forward(ctx: Any, tensor: Tensor, order: tuple[int, ...], dtype: torch.dtype) -> Tensor:
        ctx.inverse = tuple(map(order.index, range(len(order)))), tensor.dtype
        return tensor.permute(order).to(dtype, memory_format=torch.contiguous_format, copy=True)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        return _Permuted.apply(grad, *ctx.inverse), None, None
