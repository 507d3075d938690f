"""FFT-style (frequency-domain) convolution, as products of real matrices.

The paper's kernels are large and its feature maps small, so a product for each frequency takes far
fewer multiplications than one for each output position and kernel entry. At these sizes a Fourier
transform is fastest as a product with a fixed matrix, one axis at a time:

1. *Across* each row. The input is real, so half of the `frequencies` suffice, each in two parts.
2. *Down* each column. A complex product takes three real ones (Gauss's trick), and the sums that
   this needs are folded into the matrices. So each frequency becomes a stack of real `planes`.
3. In each plane, multiply (batch, channels) by (channels, filters).
4. Transform back: down, then across.

The period is the input's side plus the padding on *one* side. What wraps around lands on zeros.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor


class Transforms(NamedTuple):
    """The matrices of steps 1, 2 and 4, for `spectral_conv2d`."""

    x_across: Tensor  # (frequencies * 2, width)
    x_down: Tensor  # (planes, 2 * height)
    weight_across: Tensor  # (frequencies * 2, kernel)
    weight_down: Tensor  # (planes, 2 * kernel)
    z_down: Tensor  # (2 * out_height, planes)
    z_across: Tensor  # (out_width, frequencies * 2)


class FactoredTransforms(NamedTuple):
    """For csrc/conv_spectral.cpp, which applies Gauss's trick itself. `down` is the period."""

    x_across: Tensor  # as in `Transforms`
    x_down: Tensor  # (down // 2 + 1, 2, height): cos and sin at each frequency
    weight_across: Tensor
    weight_down: Tensor  # (down // 2 + 1, 2, kernel)
    z_down: Tensor  # (out_height, down): cos at frequency 0, then cos and sin at each of the others
    z_across: Tensor


class RowTransforms(NamedTuple):
    """For csrc/conv_rowwise.cpp, which transforms only across the rows."""

    x: Tensor  # (frequencies * 3, width): three planes for each frequency
    weight: Tensor  # (frequencies * 3, kernel)
    z_cos: Tensor  # (ceil(out_width / 2), frequencies): by distance from the middle of the row
    z_sin: Tensor


# (a + ib)(c + id) = (k1 - k3) + i(k1 + k2), with k1 = (a + b)c, k2 = a(d - c), k3 = b(c + d)
_X_PLANES, _WEIGHT_PLANES, _Z_PLANES = [1 - 1j, 1, -1j], [1, -1 - 1j, 1 - 1j], [1 + 1j, 1j, -1]


def spectrum_size(height: int, width: int, padding: int) -> tuple[int, int]:
    """Count the frequencies across a row, and the planes that each of them has."""
    return (width + padding) // 2 + 1, 3 * (height + padding)


@functools.cache  # never evicted, since a CUDA graph may hold their addresses
@torch.inference_mode(False)
def transforms(
    height: int, width: int, kernel: int, padding: int, device: torch.device
) -> Transforms:
    """Make the matrices of the Fourier transforms for one shape of layer."""
    frequencies, _ = spectrum_size(height, width, padding)
    across, down = width + padding, height + padding
    u, v = _range(0, frequencies), _range(0, down)
    taps = _range(0, kernel)
    out_x, out_y = (_range(-padding, side + padding - kernel + 1) for side in (width, height))

    z_down = _times(_waves(v, out_y, down), _Z_PLANES) / down
    matrices = (
        _times(_waves(u, -_range(0, width), across), _PARTS).real,
        _on_parts(_times(_waves(v, -_range(0, height), down), _X_PLANES)),
        _times(_waves(u, taps, across), _PARTS).real,
        _on_parts(_times(_waves(v, taps, down), _WEIGHT_PLANES)),
        torch.cat([z_down.real, z_down.imag], dim=1).T,
        _times(_waves(u, out_x, across) * _inverse_scale(u, across)[:, None], [1, 1j]).real.T,
    )
    return Transforms(*(matrix.float().contiguous().to(device) for matrix in matrices))


@functools.cache
def factored_transforms(height: int, width: int, kernel: int, padding: int) -> FactoredTransforms:
    """Make the matrices that the compiled FFT-style convolution needs for one shape of layer."""
    t, down = transforms(height, width, kernel, padding, torch.device("cpu")), height + padding

    def cos_and_sin(places: Tensor) -> Tensor:
        return _times(_waves(_range(0, down // 2 + 1), places, down), _PARTS).real.float()

    z = cos_and_sin(_range(-padding, down - kernel + 1)) / down
    return FactoredTransforms(
        t.x_across,
        cos_and_sin(-_range(0, height)).contiguous(),
        t.weight_across,
        cos_and_sin(_range(0, kernel)).contiguous(),
        torch.cat([z[:1], z[2 : down + 1]]).T.contiguous(),  # leaves out the sines that are zero
        t.z_across,
    )


@functools.cache
def row_transforms(width: int, kernel: int, padding: int) -> RowTransforms:
    """Make the matrices that the compiled row-wise convolution needs for one shape of layer."""
    across, out_width = width + padding, width + 2 * padding - kernel + 1
    u, middle = _range(0, across // 2 + 1), (out_width - 1) / 2
    z = _waves(middle - _range(0, (out_width + 1) // 2), u, across) * _inverse_scale(u, across)
    matrices = (
        _times(_waves(u, -_range(0, width), across), _X_PLANES).real,
        # Shifting the kernel moves the origin of the output to the middle of its row.
        _times(_waves(u, _range(0, kernel) + middle - padding, across), _WEIGHT_PLANES).real,
        z.real,
        -z.imag,
    )
    return RowTransforms(*(matrix.float().contiguous() for matrix in matrices))


def spectral_conv2d(x: Tensor, weight: Tensor, padding: int) -> Tensor:
    """Compute `F.conv2d(x, weight, padding=padding)` in PyTorch operations, for any device."""
    batch, channels, height, width = x.shape
    filters, _, kernel, _ = weight.shape
    t = transforms(height, width, kernel, padding, x.device)
    frequencies, planes = spectrum_size(height, width, padding)

    x_spectrum = _transform(x, t.x_across, t.x_down).view(-1, batch, channels)
    weight_spectrum = _transform(weight, t.weight_across, t.weight_down).view(-1, filters, channels)
    z = torch.bmm(x_spectrum, weight_spectrum.mT).view(frequencies, planes, batch * filters)
    z = torch.bmm(t.z_down.expand(frequencies, -1, -1), z)
    z = t.z_across @ z.view(frequencies * 2, -1)
    return z.view(len(z), -1, batch, filters).permute(2, 3, 1, 0)


def _transform(maps: Tensor, across: Tensor, down: Tensor) -> Tensor:
    """Transform (count, channels, height, width) to (frequencies, planes, count * channels)."""
    half = across @ maps.permute(3, 2, 0, 1).reshape(maps.shape[3], -1)
    frequencies = len(across) // 2
    return torch.bmm(down.expand(frequencies, -1, -1), half.view(frequencies, down.shape[1], -1))


_PARTS = [1, -1j]  # the real parts of z times these are the two parts of z


def _range(start: int, stop: int) -> Tensor:
    return torch.arange(start, stop, dtype=torch.float64, device="cpu")


def _waves(frequencies: Tensor, places: Tensor, period: int) -> Tensor:
    return torch.exp(2j * math.pi / period * torch.outer(frequencies, places))


def _inverse_scale(frequencies: Tensor, period: int) -> Tensor:
    """Weigh each frequency of a real signal. All but the two ends also stand for their mirrors."""
    ends = (frequencies == 0) | (2 * frequencies == period)
    return (2 - ends.double()) / period


def _times(matrix: Tensor, factors: Sequence[complex]) -> Tensor:
    """Replace each row by its multiples."""
    return torch.stack([matrix * factor for factor in factors], dim=1).flatten(0, 1)


def _on_parts(matrix: Tensor) -> Tensor:
    """Make the real matrix that maps z's stacked real and imaginary parts to Re(matrix @ z)."""
    return torch.cat([matrix.real, -matrix.imag], dim=1)
