"""One training step of an MLP as a single compiled call, without autograd."""

import ctypes
import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from repro.kernels import boundary, native
from repro.kernels.dropout import draw_seed
from repro.kernels.layer import LayerSizes, dense_sizes


@dataclass(frozen=True)
class DenseBlock:
    """Dropout, then a maxout layer. Its contiguous float32 tensors are updated in place."""

    weight: Tensor
    bias: Tensor
    weight_velocity: Tensor
    bias_velocity: Tensor
    pieces: int
    min_zero: bool
    p: float
    scale: float
    lr_scale: float
    max_norm: float | None
    l2: float  # weight decay
    # AdamW's second moments of the weight and the bias. The velocities are then its first moments.
    squares: tuple[Tensor, Tensor] | None = None


class _Block(ctypes.Structure):
    """Mirrors `Block` in csrc/dense_step.cpp."""

    _fields_ = (
        ("layer", LayerSizes),
        *(
            (name, ctypes.c_void_p)
            for name in ("weight", "bias", "weight_velocity", "bias_velocity")
        ),
        *((name, ctypes.c_double) for name in ("p", "scale", "lr_scale", "max_norm", "l2")),
        ("min_zero", ctypes.c_int64),
        *((name, ctypes.c_void_p) for name in ("weight_square", "bias_square")),
    )


class StepSettings(ctypes.Structure):
    """The loss, the gradient clipping and AdamW's settings. Mirrors csrc/dense_step.cpp."""

    _fields_ = (
        *((name, ctypes.c_double) for name in ("label_smoothing", "clip_norm")),
        ("adversarial", ctypes.c_int64),
        *((name, ctypes.c_double) for name in ("epsilon", "alpha", "beta2", "eps", "weight_decay")),
        ("update", ctypes.c_int64),  # AdamW's count of its steps, from 1
    )


class DenseStack:
    """An MLP and its optimizer, in the form that the compiled step reads.

    `settings` are fields of `StepSettings`. Without any, the loss is the plain cross-entropy.
    """

    def __init__(self, blocks: Sequence[DenseBlock], bf16: bool, **settings: float) -> None:
        self.blocks = blocks  # keeps the tensors alive
        self.settings = StepSettings(**{"clip_norm": math.inf} | settings)
        self._structures = (_Block * len(blocks))()
        for index, b in enumerate(blocks):
            tensors = b.weight, b.bias, b.weight_velocity, b.bias_velocity
            shapes = [b.weight.shape, b.weight.shape[:1]] * 2
            self._structures[index] = _Block(
                dense_sizes(0, b.weight, b.pieces, bf16),
                *map(boundary.address, tensors, shapes),
                *(b.p, b.scale, b.lr_scale, math.inf if b.max_norm is None else b.max_norm, b.l2),
                b.min_zero,
                *map(boundary.address, b.squares or (), shapes),
            )

    def step(self, x: Tensor, labels: Tensor, lr: float, momentum: float, totals: Tensor) -> None:
        """Take one step on the mean loss. Adds the summed loss and errors to `totals`.

        The labels are class numbers or class probabilities. For AdamW, `momentum` is beta1.
        """
        for structure in self._structures:
            structure.layer.batch = len(labels)
        # Seeds are drawn as the Dropout modules draw them, so both paths use the same masks.
        passes = 2 if self.settings.adversarial else 1
        drawn = [draw_seed() if b.p else 0 for _ in range(passes) for b in self.blocks]
        seeds = (ctypes.c_int64 * len(drawn))(*drawn)
        x = x.float().contiguous().view(len(x), -1)
        probabilities = labels.float().contiguous() if labels.dim() > 1 else None
        likeliest = labels.long() if probabilities is None else labels.argmax(1)
        classes = self._structures[-1].layer.units
        batch = (
            boundary.address(x, (len(labels), self.blocks[0].weight.shape[1])),
            boundary.address(likeliest, (len(x),), torch.int64),
            None if probabilities is None else boundary.address(probabilities, (len(x), classes)),
        )
        network = self._structures, len(self.blocks), self.settings
        native.call("dense_step", *network, seeds, *batch, float(lr), float(momentum), totals)
