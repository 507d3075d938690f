"""The one switch between the fast paths and plain PyTorch operations."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from repro.kernels import torch_internals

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
    """Whether the fast paths are on and can take these tensors. Tracers get plain PyTorch."""
    if not _enabled or torch.compiler.is_compiling() or torch.jit.is_tracing():
        return False
    if torch_internals.transforms_may_be_active():
        return False
    return all(_is_ordinary(tensor) for tensor in tensors)


def _is_ordinary(tensor: Tensor) -> bool:
    # Autocast feeds bfloat16 to the layers. Outside autocast the user chose it, so PyTorch runs it.
    return (
        type(tensor) in (Tensor, nn.Parameter)
        and tensor.layout == torch.strided
        and tensor.numel() > 0
        and (
            tensor.dtype == torch.float32
            or (tensor.dtype == torch.bfloat16 and torch.is_autocast_enabled(tensor.device.type))
        )
    )
