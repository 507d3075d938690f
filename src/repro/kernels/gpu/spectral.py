"""FFT-style (frequency-domain) convolution as four matrix products, for a GPU's tensor cores.

The idea is that of `kernels.spectral`. On a GPU, moving values costs more than multiplying them,
so each transform takes both axes in one product, and nothing is copied between the products:

    x spectrum       (batch, 2, frequencies, 2 * channels) = X @ x, for each image
    weight spectrum  (frequencies, 2 * channels, filters)  = W @ weight
    z spectrum       (batch, 2, frequencies, filters)      = the product at each frequency
    z                (batch, positions, filters)           = Z @ z spectrum, for each image

A complex product is the real one [[a, -b], [b, a]] @ [c, d], which the axes of length 2 stand for.
"""

import functools
import math
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor


class Transforms(NamedTuple):
    """The frequencies lie along the contiguous axis, where their number aligns every row."""

    x: Tensor  # (height * width, 2 * frequencies * 2)
    weight: Tensor  # (kernel * kernel, frequencies * 2)
    z: Tensor  # (out height * out width, 2 * frequencies)


def convolve(x: Tensor, weight: Tensor, padding: int) -> Tensor:
    """Channels-last `x` and a weight of (kernel, kernel, channels, filters) to channels-last z."""
    batch, height, width, channels = x.shape
    kernel, _, _, filters = weight.shape
    t = transforms(height, width, kernel, padding, x.dtype, x.device)

    x_spectrum = torch.bmm(t.x.T.expand(batch, -1, -1), x.reshape(batch, -1, channels))
    weight_spectrum = t.weight.T @ weight.reshape(kernel**2, -1)
    z_spectrum = _ProductByFrequency.apply(
        x_spectrum.view(2 * batch, -1, 2 * channels),
        weight_spectrum.view(-1, 2 * channels, filters),
    )
    z = torch.bmm(t.z.expand(batch, -1, -1), z_spectrum.view(batch, -1, filters))
    return z.view(batch, height + 2 * padding - kernel + 1, -1, filters)


def multiplications(batch: int, height: int, width: int, weight: Tensor, padding: int) -> int:
    """How many `convolve` needs, for a weight in the layer's own layout."""
    filters, channels, kernel, _ = weight.shape
    positions = (height + 2 * padding - kernel + 1) * (width + 2 * padding - kernel + 1)
    per_image = 2 * height * width * channels + 2 * channels * filters + positions * filters
    return (height + padding) * (width + padding) * (batch * per_image + weight.numel())


@functools.cache  # never evicted, since a CUDA graph may hold their addresses
@torch.inference_mode(False)
def transforms(
    height: int, width: int, kernel: int, padding: int, dtype: torch.dtype, device: torch.device
) -> Transforms:
    rows, columns = height + padding, width + padding  # the periods
    v, u = _grid(0, rows, columns).T
    own, mirrored = v * columns + u, -v % rows * columns + -u % columns
    kept = own <= mirrored  # the input is real, so the other frequencies mirror these
    frequencies = torch.stack([v[kept] / rows, u[kept] / columns])
    shares = torch.where(own == mirrored, 1, 2)[kept].double() / (rows * columns)

    def waves(places: Tensor, factor: Tensor | int = 1) -> tuple[Tensor, ...]:
        """The cosines and the sines, with zeros added up to a multiple of four frequencies."""
        angles = 2 * math.pi * places @ frequencies
        return tuple(F.pad(w * factor, (0, -len(shares) % 4)) for w in (angles.cos(), angles.sin()))

    cos, sin = waves(_grid(0, height, width))
    x = torch.cat([torch.stack([cos, sin], 2), torch.stack([-sin, cos], 2)], 1)
    weight = torch.stack(waves(_grid(0, kernel, kernel)), 2)
    cos, sin = waves(_grid(-padding, rows - kernel + 1, columns - kernel + 1), shares)
    z = torch.cat([cos, -sin], 1)
    return Transforms(*(matrix.flatten(1).to(dtype).to(device) for matrix in (x, weight, z)))


def _grid(start: int, *stops: int) -> Tensor:
    """Every (row, column) from `start` up to the two stops."""
    axes = (torch.arange(start, stop, dtype=torch.float64, device="cpu") for stop in stops)
    return torch.cartesian_prod(*axes)


class _ProductByFrequency(torch.autograd.Function):
    """(rows, frequencies, m) and (frequencies, m, n) to (rows, frequencies, n), with no copy."""

    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor) -> Tensor:
        ctx.save_for_backward(left, right)
        out = left.new_empty(*left.shape[:2], right.shape[2])
        torch.bmm(left.transpose(0, 1), right, out=out.transpose(0, 1))
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (left, right), needed = ctx.saved_tensors, ctx.needs_input_grad
        return (
            _ProductByFrequency.apply(grad, right.mT) if needed[0] else None,
            torch.bmm(left.permute(1, 2, 0), grad.transpose(0, 1)) if needed[1] else None,
        )
