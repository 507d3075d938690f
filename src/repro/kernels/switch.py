"""The one switch between the fast paths and plain PyTorch operations."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.autograd import forward_ad

_enabled = True


@contextmanager
def fast_paths(enabled: bool) -> Iterator[None]:
    """Within this block, use the fast paths or plain PyTorch. They are on by default."""
    global _enabled
    before, _enabled = _enabled, enabled
    try:
        yield
    finally:
        _enabled = before


def fast_paths_enabled() -> bool:
    return _enabled


def fast_paths_apply(*tensors: Tensor) -> bool:
    """Whether they are on, and these are ordinary tensors. Tracers get the plain operations."""
    if not _enabled or torch.compiler.is_compiling() or torch.jit.is_tracing():
        return False
    if torch._C._are_functorch_transforms_active() or forward_ad._current_level >= 0:
        return False
    return all(_is_ordinary(tensor) for tensor in tensors)


def _is_ordinary(tensor: Tensor) -> bool:
    # Half precision is a layer's input under autocast; anywhere else it is a deliberate choice.
    return (
        type(tensor) in (Tensor, nn.Parameter)
        and tensor.layout == torch.strided
        and tensor.numel() > 0
        and (
            tensor.dtype == torch.float32
            or (tensor.dtype == torch.bfloat16 and torch.is_autocast_enabled(tensor.device.type))
        )
    )
