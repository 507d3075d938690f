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


class _Block(ctypes.Structure):
    """Mirrors `Block` in csrc/dense_step.cpp."""

    _fields_ = (
        ("layer", LayerSizes),
        *(
            (name, ctypes.c_void_p)
            for name in ("weight", "bias", "weight_velocity", "bias_velocity")
        ),
        *(
            (name, ctypes.c_double)
            for name in ("p", "scale", "lr_scale", "max_norm", "weight_decay")
        ),
        ("min_zero", ctypes.c_int64),
    )


class DenseStack:
    """An MLP and its momentum optimizer, in the form that the compiled step reads."""

    def __init__(self, blocks: Sequence[DenseBlock], bf16: bool) -> None:
        self.blocks = blocks  # keeps the tensors alive
        self._structures = (_Block * len(blocks))()
        for index, b in enumerate(blocks):
            tensors = b.weight, b.bias, b.weight_velocity, b.bias_velocity
            shapes = [b.weight.shape, b.weight.shape[:1]] * 2
            self._structures[index] = _Block(
                dense_sizes(0, b.weight, b.pieces, bf16),
                *map(boundary.address, tensors, shapes),
                *(b.p, b.scale, b.lr_scale, math.inf if b.max_norm is None else b.max_norm, b.l2),
                b.min_zero,
            )

    def step(self, x: Tensor, labels: Tensor, lr: float, momentum: float, totals: Tensor) -> None:
        """Take one step on the mean cross-entropy. Adds the summed loss and errors to `totals`."""
        for structure in self._structures:
            structure.layer.batch = len(labels)
        # Seeds are drawn as the Dropout modules draw them, so both paths use the same masks.
        seeds = (ctypes.c_int64 * len(self.blocks))(
            *(draw_seed() if b.p else 0 for b in self.blocks)
        )
        x, labels = x.float().contiguous().view(len(x), -1), labels.long()
        batch = (
            boundary.address(x, (len(labels), self.blocks[0].weight.shape[1])),
            boundary.address(labels, (len(x),), torch.int64),
        )
        settings = float(lr), float(momentum)
        native.call(
            "dense_step", self._structures, len(self.blocks), seeds, *batch, *settings, totals
        )
