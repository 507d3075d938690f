"""Keeps a convolution in fp32 where PyTorch's bf16 kernel for the CPU is wrong.

With AVX-512, oneDNN 3.12 returns garbage as the weight's gradient in bf16 if the input is narrower
than the stride. ResNet-18 has such a layer on images of up to 16 pixels.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor, nn

Convolution = nn.Conv1d | nn.Conv2d | nn.Conv3d


def strided_convolutions(network: nn.Module) -> list[Convolution]:
    return [m for m in network.modules() if isinstance(m, Convolution) and m.stride[-1] > 1]


@contextmanager
def narrow_inputs_in_fp32(convolutions: Sequence[Convolution]) -> Iterator[None]:
    """Suspend the CPU's autocast while one of these gets an input narrower than its stride."""
    with ExitStack() as hooks, ExitStack() as suspended:

        def suspend(layer: Convolution, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
            if not inputs or inputs[0].shape[-1] >= layer.stride[-1]:
                return inputs
            suspended.enter_context(torch.autocast("cpu", enabled=False))
            return inputs[0].float(), *inputs[1:]

        for layer in convolutions:
            hooks.enter_context(layer.register_forward_pre_hook(suspend))
            hooks.enter_context(layer.register_forward_hook(lambda *_: suspended.close()))
        yield
