"""Choose between a layer's implementations.

The rules depend on shapes and devices, never on timings, so a run takes the same path every time.
The kernels do not check sizes, so an input of the wrong shape goes to PyTorch, which raises.
"""

import torch
from torch import Tensor

from repro.kernels import native
from repro.kernels.spectral import spectrum_size
from repro.kernels.switch import fast_paths_apply

# The compiled backward pass is sparse. It is faster if at most one output in this many can win.
DENSE_SPARSITY = 2
CONV_SPARSITY = 4

# FFT-style convolution moves more memory, so it must save this factor in multiplications.
COMPILED_SAVING = 1.5
TORCH_SAVING = 3.0
ROWWISE_SAVING = 2.5
ROWWISE_CHANNELS = 4  # with more, the transformed weights overflow the cache

LARGEST_SIDE = 256  # a larger feature map overflows the cache that the kernels rely on


def can_fuse_dense(x: Tensor, weight: Tensor, bias: Tensor, pieces: int) -> bool:
    return (
        native.accepts(x, weight, bias)
        and pieces >= DENSE_SPARSITY
        and x.shape[-1:] == weight.shape[1:]
        and bias.shape == weight.shape[:1]
    )


def can_fuse_conv(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    pieces: int,
    padding: int,
    pool_size: int,
    pool_stride: int,
) -> bool:
    return (
        native.accepts(x, weight, bias)
        and fits_conv(x, weight, bias, padding, pool_size)
        and pieces * pool_stride**2 >= CONV_SPARSITY
    )


def fits_conv(x: Tensor, weight: Tensor, bias: Tensor, padding: int, pool_size: int) -> bool:
    """Whether the shapes are those of a convolution followed by pooling."""
    if not _fits(x, weight, padding):
        return False
    out = out_size(x, weight, padding)
    return min(out) >= pool_size and bias.shape in ((len(weight),), (len(weight), *out))


def prefers_spectral(x: Tensor, weight: Tensor, padding: int) -> bool:
    """Whether the compiled layer should use FFT-style convolution rather than direct."""
    return _spectral_saving(x, weight, padding) >= COMPILED_SAVING


def prefers_rowwise(x: Tensor, weight: Tensor, padding: int) -> bool:
    """Whether the compiled layer should transform across the rows, rather than not at all."""
    _, channels, height, width = x.shape
    filters, _, kernel, _ = weight.shape
    out_height, out_width = out_size(x, weight, padding)
    frequencies, _ = spectrum_size(height, width, padding)
    rowwise = frequencies * (
        3 * channels * height * width + filters * out_height * (3 * channels * kernel + out_width)
    )
    direct = filters * channels * out_height * out_width * kernel**2
    return channels <= ROWWISE_CHANNELS and direct / rowwise >= ROWWISE_SAVING


def prefers_torch_spectral(x: Tensor, weight: Tensor, padding: int) -> bool:
    """Whether `spectral_conv2d` should replace `F.conv2d`, if the compiled layer cannot run."""
    return (
        fast_paths_apply(x, weight)
        and x.is_cpu
        and not torch.is_autocast_enabled("cpu")
        and _fits(x, weight, padding)
        and _spectral_saving(x, weight, padding) >= TORCH_SAVING
    )


def out_size(x: Tensor, weight: Tensor, padding: int) -> tuple[int, ...]:
    return tuple(side + 2 * padding - weight.shape[-1] + 1 for side in x.shape[2:])


def _fits(x: Tensor, weight: Tensor, padding: int) -> bool:
    return (
        x.dim() == weight.dim() == 4
        and x.shape[1] == weight.shape[1]
        and weight.shape[2] == weight.shape[3]
        and all(1 <= side <= LARGEST_SIDE for side in out_size(x, weight, padding))
    )


def _spectral_saving(x: Tensor, weight: Tensor, padding: int) -> float:
    """How many times more multiplications direct convolution needs than FFT-style convolution."""
    batch, channels, height, width = x.shape
    filters, _, kernel, _ = weight.shape
    out_height, out_width = out_size(x, weight, padding)
    frequencies, planes = spectrum_size(height, width, padding)

    def transform(rows: int, columns: int) -> int:
        return 2 * frequencies * rows * (columns + planes)

    spectral = (
        batch * channels * transform(height, width)
        + filters * channels * transform(kernel, kernel)
        + batch * filters * channels * frequencies * planes
        + batch * filters * transform(out_height, out_width)
    )
    return batch * filters * channels * out_height * out_width * kernel**2 / spectral
