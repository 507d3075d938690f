"""Batch normalisation of a maxout layer's pieces."""

import torch.nn.functional as F
from torch import Tensor, nn


class BatchNorm(nn.BatchNorm1d):
    """Normalises each channel of (batch, channels, ...), with any number of further axes."""

    def forward(self, x: Tensor) -> Tensor:
        # len(x) would fix the batch size of an exported program.
        flat = x.reshape(x.shape[0], self.num_features, -1)
        if not self.training or flat.numel() > self.num_features:
            return super().forward(flat).reshape(x.shape)
        # A batch may be one example, which has no variance of its own.
        averages = self.running_mean, self.running_var
        return F.batch_norm(flat, *averages, self.weight, self.bias, eps=self.eps).reshape(x.shape)
