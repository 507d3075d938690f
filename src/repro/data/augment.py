"""Augmentation, applied to each training batch on its device.

An augmentation maps `x` to a new `x`. One that changes the labels maps `x, y` to a new `x, y`,
where `y` holds class probabilities: (batch, classes).
"""

import inspect
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

QUANTILES = 2**14  # of the Beta distribution, from which mixup draws


def changes_labels(augment: Callable[..., Any]) -> bool:
    """Whether an augmentation needs the labels, as a second argument that has no default."""
    call = augment.forward if isinstance(augment, nn.Module) else augment
    needed = [
        p
        for p in inspect.signature(call).parameters.values()
        if p.default is p.empty and p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)
    ]
    return len(needed) == 2


class WindowAndFlip(nn.Module):
    """Pad with zeros, cut a random window of the original size, and mirror half of the images."""

    def __init__(self, pad: int, flip: bool = True) -> None:
        super().__init__()
        if not 0 <= pad <= 256:
            raise ValueError(f"pad must be from 0 to 256, not {pad}")
        self.pad, self.flip = pad, flip

    def forward(self, x: Tensor) -> Tensor:
        if x.dim() != 4:
            raise ValueError("augment: windows and flips need images. Give augment=none or mixup.")
        count, _, height, width = x.shape
        top, left = torch.randint(2 * self.pad + 1, (2, count, 1), device=x.device)
        rows = top + torch.arange(height, device=x.device)  # (count, height)
        columns = left + torch.arange(width, device=x.device)
        if self.flip:
            mirrored = torch.rand(count, 1, device=x.device) < 0.5
            columns = torch.where(mirrored, columns.flip(1), columns)
        images = torch.arange(count, device=x.device)[:, None, None]
        padded = F.pad(x, [self.pad] * 4).permute(0, 2, 3, 1)
        return padded[images, rows[:, :, None], columns[:, None, :]].permute(0, 3, 1, 2)


class Mixup(nn.Module):
    """Mix each example and its label with those of the one before it (Zhang et al., 2018).

    Each example keeps its own share of itself, drawn from Beta(alpha, alpha). Batches are shuffled,
    so its partner is a random example. `first` is another augmentation, applied before the mixing.
    """

    shares: Tensor

    def __init__(self, alpha: float = 0.2, first: Callable[..., Any] | None = None) -> None:
        from scipy.special import betaincinv  # slow to import, and only needed here

        super().__init__()
        if alpha <= 0:
            raise ValueError(f"alpha must be above 0, not {alpha}. For no mixup, give augment=none")
        if not (first is None or callable(first)):
            raise ValueError(f"first must be an augmentation with a _target_, not {first!r}")
        self.alpha, self.first = alpha, first
        self.first_changes_labels = first is not None and changes_labels(first)
        # Drawing from a table of quantiles needs only random integers, which every device has.
        levels = (torch.arange(QUANTILES, dtype=torch.float64) + 0.5) / QUANTILES
        shares = torch.from_numpy(betaincinv(alpha, alpha, levels.numpy())).float()
        self.register_buffer("shares", shares, persistent=False)

    def forward(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        if self.first is not None:
            x, y = self.first(x, y) if self.first_changes_labels else (self.first(x), y)
        share = self.shares[torch.randint(QUANTILES, (len(x),), device=x.device)]

        def mix(batch: Tensor) -> Tensor:
            return torch.lerp(batch.roll(1, 0), batch, share.view(-1, *[1] * (batch.dim() - 1)))

        return mix(x), mix(y)
