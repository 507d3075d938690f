"""Augmentation, applied to each training batch on its device."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class WindowAndFlip(nn.Module):
    """Pad with zeros, cut a random window of the original size, and mirror half of the images."""

    def __init__(self, pad: int, flip: bool = True) -> None:
        super().__init__()
        if not 0 <= pad <= 256:
            raise ValueError(f"pad must be from 0 to 256, not {pad}")
        self.pad, self.flip = pad, flip

    def forward(self, x: Tensor) -> Tensor:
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
