"""Dense and convolutional maxout layers. A unit's pieces are adjacent rows of the weight."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from repro.kernels import choice
from repro.kernels.gpu import layer as gpu
from repro.kernels.layer import fused_conv, fused_dense
from repro.kernels.spectral import spectral_conv2d
from repro.nn.batch_norm import BatchNorm

INITIAL_RANGE = 0.005  # of the weights, in all the authors' recipes


class Maxout(nn.Module):
    """A dense maxout layer: each unit outputs the largest of several linear `pieces`.

    It computes h_i = max_j (x W + b)_ij, and maps (..., in_features) to (..., units).

    `min_zero` adds a constant 0 to the max: the paper's pooled rectifier. `activation` is applied
    after the max, so with one piece this is an ordinary layer. `batch_norm` normalises each piece
    ahead of the max, and `batch_norm_affine` lets it learn a scale and a shift.

    With a `gate`, a unit has two pieces, and outputs gate(first) * second in place of their max.
    That is a gated linear unit: SwiGLU, if the gate is `torch.nn.SiLU`.
    """

    def __init__(
        self,
        in_features: int,
        units: int,
        pieces: int,
        *,
        min_zero: bool = False,
        activation: nn.Module | None = None,
        batch_norm: bool = False,
        batch_norm_affine: bool = True,
        gate: nn.Module | None = None,
    ) -> None:
        super().__init__()
        _require_at_least(1, in_features=in_features, units=units, pieces=pieces)
        self.in_features, self.units, self.pieces = in_features, units, pieces
        self.min_zero = min_zero
        self.activation, self.gate = activation, _checked_gate(gate, pieces)
        self.weight = _initial_weight(units * pieces, in_features)
        self.bias = nn.Parameter(torch.zeros(units * pieces))
        self.norm = BatchNorm(units * pieces, affine=batch_norm_affine) if batch_norm else None

    def reset_parameters(self) -> None:
        """Draw the paper's initial weights again, and set the biases to zero."""
        _reset(self.weight, self.bias)

    def affine(self, x: Tensor) -> Tensor:
        """Compute every piece's value, before the max: (..., units, pieces)."""
        z = F.linear(x, self.weight, self.bias)
        if self.norm is not None:
            z = self.norm(z.reshape(-1, z.shape[-1])).reshape(z.shape)
        return z.unflatten(-1, (self.units, self.pieces))

    def forward(self, x: Tensor) -> Tensor:
        if self.gate is not None:
            h = _gated(self.affine(x), -1, self.gate)
        elif self.norm is None and choice.can_fuse_dense(x, self.weight, self.bias, self.pieces):
            h = fused_dense(x, self.weight, self.bias, self.pieces)
        else:
            h = _largest(self.affine(x), -1)
        if self.min_zero:
            h = h.relu()
        return h if self.activation is None else self.activation(h)

    def extra_repr(self) -> str:
        return f"{self.in_features}, {self.units}, pieces={self.pieces}, min_zero={self.min_zero}"


class MaxoutConv2d(nn.Module):
    """A convolution of stride 1, a max over each unit's pieces, then spatial max pooling.

    Pooling rounds up: the last window may hang over the bottom and right edges. With
    `tied_bias=False` each position has its own bias, for which `input_size` (height, width) must
    be given. The other keywords are as in `Maxout`, and act before the spatial pooling.
    """

    def __init__(
        self,
        in_channels: int,
        units: int,
        pieces: int,
        kernel_size: int,
        *,
        padding: int = 0,
        pool_size: int = 1,
        pool_stride: int = 1,
        tied_bias: bool = True,
        input_size: tuple[int, int] | None = None,
        min_zero: bool = False,
        activation: nn.Module | None = None,
        batch_norm: bool = False,
        batch_norm_affine: bool = True,
        gate: nn.Module | None = None,
    ) -> None:
        super().__init__()
        _require_at_least(1, in_channels=in_channels, units=units, pieces=pieces)
        _require_at_least(1, kernel_size=kernel_size, pool_size=pool_size, pool_stride=pool_stride)
        _require_at_least(0, padding=padding)
        self.in_channels, self.units, self.pieces = in_channels, units, pieces
        self.kernel_size, self.padding = kernel_size, padding
        self.pool_size, self.pool_stride = pool_size, pool_stride
        self.min_zero = min_zero
        self.activation, self.gate = activation, _checked_gate(gate, pieces)
        self.weight = _initial_weight(units * pieces, in_channels, kernel_size, kernel_size)

        positions = [side + 2 * padding - kernel_size + 1 for side in input_size or ()]
        if positions and min(positions) < pool_size:
            raise ValueError(
                f"an input of size {input_size} is too small for a kernel of {kernel_size} with "
                f"padding {padding} and a pool of {pool_size}"
            )
        if not tied_bias and not positions:
            raise ValueError("tied_bias=False needs input_size")
        self.bias = nn.Parameter(torch.zeros(units * pieces, *([] if tied_bias else positions)))
        self.norm = BatchNorm(units * pieces, affine=batch_norm_affine) if batch_norm else None

    def reset_parameters(self) -> None:
        """Draw the paper's initial weights again, and set the biases to zero."""
        _reset(self.weight, self.bias)

    def affine(self, x: Tensor) -> Tensor:
        """Compute every piece's value, before the max: (batch, units, pieces, height, width)."""
        if x.dim() == 3:
            return self.affine(x[None])[0]
        if choice.prefers_torch_spectral(x, self.weight, self.padding):
            bias = self.bias[:, None, None] if self.bias.dim() == 1 else self.bias
            z = spectral_conv2d(x, self.weight, self.padding) + bias
        elif self.bias.dim() == 1:
            z = F.conv2d(x, self.weight, self.bias, padding=self.padding)
        else:
            z = F.conv2d(x, self.weight, padding=self.padding) + self.bias
        if self.norm is not None:
            z = self.norm(z)
        return z.unflatten(1, (self.units, self.pieces))

    def forward(self, x: Tensor) -> Tensor:
        if x.dim() == 3:  # one image with no batch axis, as `torch.nn.Conv2d` accepts
            return self.forward(x[None])[0]
        convolution = x, self.weight, self.bias, self.pieces, self.padding
        pooling = self.pool_size, self.pool_stride
        fused, is_plain = None, self.norm is None and self.gate is None
        if is_plain and choice.can_fuse_conv(*convolution, *pooling):
            fused = fused_conv
        elif is_plain and gpu.can_fuse_conv(*convolution, self.pool_size):
            fused = gpu.fused_conv

        if self.gate is not None:
            h = _gated(self.affine(x), 2, self.gate)
        elif fused is None:
            h = _largest(self.affine(x), 2)
        elif self.activation is None:
            h = fused(*convolution, *pooling)
            return h.relu() if self.min_zero else h
        else:  # an activation need not be monotonic, so pooling must come after it
            h = fused(*convolution, pool_size=1, pool_stride=1)
        if self.min_zero:
            h = h.relu()
        if self.activation is not None:
            h = self.activation(h)
        return F.max_pool2d(h, *pooling, ceil_mode=True)

    def extra_repr(self) -> str:
        return (
            f"{self.in_channels}, {self.units}, pieces={self.pieces}, "
            f"kernel_size={self.kernel_size}, padding={self.padding}, "
            f"pool={self.pool_size}/{self.pool_stride}, min_zero={self.min_zero}"
        )


def _largest(z: Tensor, axis: int) -> Tensor:
    return z.squeeze(axis) if z.shape[axis] == 1 else z.max(axis).values


def _gated(z: Tensor, axis: int, gate: nn.Module) -> Tensor:
    first, second = z.unbind(axis)
    return gate(first.contiguous()) * second


def _checked_gate(gate: nn.Module | None, pieces: int) -> nn.Module | None:
    if not (gate is None or callable(gate)):
        raise ValueError(f"gate must be a module, such as torch.nn.SiLU, not {gate!r}")
    if gate is not None and pieces != 2:
        raise ValueError(f"a unit with a gate has 2 pieces, not {pieces}")
    return gate


def _initial_weight(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-INITIAL_RANGE, INITIAL_RANGE))


def _reset(weight: Tensor, bias: Tensor) -> None:
    nn.init.uniform_(weight, -INITIAL_RANGE, INITIAL_RANGE)
    nn.init.zeros_(bias)


def _require_at_least(least: int, **sizes: int) -> None:
    for name, size in sizes.items():
        if not isinstance(size, int) or size < least:
            raise ValueError(f"{name} must be a whole number of at least {least}, not {size!r}")
