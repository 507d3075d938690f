"""Batch normalisation of a maxout layer's pieces, and of a batch of one example."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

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


@contextmanager
def accepting_one_example(network: nn.Module) -> Iterator[None]:
    """Let PyTorch's batch norm layers train on one example, in the way that `BatchNorm` does.

    A layer that gets a single value for each channel uses its running averages.
    """

    def choose_statistics(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        layer.training &= inputs[0].numel() > inputs[0].shape[1]

    with ExitStack() as undo:
        for layer in network.modules():
            if layer.training and isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
                undo.enter_context(layer.register_forward_pre_hook(choose_statistics))
                undo.callback(layer.train)
        yield
