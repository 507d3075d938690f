"""Dropout with or without rescaling."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from repro.kernels import native
from repro.kernels.dropout import dropout


class Dropout(nn.Module):
    """Zero each element independently with probability `p`, in training only.

    With `rescale` the survivors are divided by 1 - p, as in `torch.nn.Dropout`. The paper's nets
    do that in their hidden layers, but leave the surviving input pixels as they are.
    """

    def __init__(self, p: float = 0.5, rescale: bool = True) -> None:
        super().__init__()
        if not 0 <= p < 1:
            raise ValueError(f"p must be at least 0 and under 1, not {p}")
        self.p = p
        self.rescale = rescale

    @property
    def scale(self) -> float:
        """What a surviving element is multiplied by."""
        return 1 / (1 - self.p) if self.rescale else 1.0

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        """Apply dropout. A `mask`, true where an element is kept, replaces the random draw."""
        if not self.training or self.p == 0:
            return x
        if mask is None:
            if native.accepts(x):
                return dropout(x, self.p, self.scale)
            if x.is_cuda and self.rescale:
                return F.dropout(x, self.p)  # one kernel
            mask = torch.rand_like(x, dtype=torch.float32) >= self.p
        return x * mask * self.scale

    def extra_repr(self) -> str:
        return f"p={self.p}, rescale={self.rescale}"
