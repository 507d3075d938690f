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
    x_across: Tensor  # (frequencies * 2, width)
    x_down: Tensor  # (planes, 2 * height)
    weight_across: Tensor  # (frequencies * 2, kernel)
    weight_down: Tensor  # (planes, 2 * kernel)
    z_down: Tensor  # (2 * out_height, planes)
    z_across: Tensor  # (out_width, frequencies * 2)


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

    # (a + ib)(c + id) = (k1 - k3) + i(k1 + k2), with k1 = (a + b)c, k2 = a(d - c), k3 = b(c + d)
    x_planes, weight_planes, z_planes = [1 - 1j, 1, -1j], [1, -1 - 1j, 1 - 1j], [1 + 1j, 1j, -1]
    # The frequencies that were left out mirror those between the two ends.
    copies = torch.where((u == 0) | (2 * u == across), 1, 2)

    z_down = _times(_waves(v, out_y, down), z_planes) / down
    matrices = (
        _times(_waves(u, -_range(0, width), across), _PARTS).real,
        _on_parts(_times(_waves(v, -_range(0, height), down), x_planes)),
        _times(_waves(u, taps, across), _PARTS).real,
        _on_parts(_times(_waves(v, taps, down), weight_planes)),
        torch.cat([z_down.real, z_down.imag], dim=1).T,
        _times(_waves(u, out_x, across) * copies[:, None] / across, [1, 1j]).real.T,
    )
    return Transforms(*(matrix.float().contiguous().to(device) for matrix in matrices))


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


def _times(matrix: Tensor, factors: Sequence[complex]) -> Tensor:
    """Replace each row by its multiples."""
    return torch.stack([matrix * factor for factor in factors], dim=1).flatten(0, 1)


def _on_parts(matrix: Tensor) -> Tensor:
    """Make the real matrix that maps z's stacked real and imaginary parts to Re(matrix @ z)."""
    return torch.cat([matrix.real, -matrix.imag], dim=1)
