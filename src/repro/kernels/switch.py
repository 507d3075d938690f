"""The one switch between the fast paths and plain PyTorch operations."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from repro.kernels import boundary, torch_internals

_settings: dict[int | None, bool] = {}  # by thread, for those inside a block


@contextmanager
def fast_paths(enabled: bool) -> Iterator[None]:
    """Within this block, use the fast paths or plain PyTorch. They are on by default.

    Each thread has its own setting, and one that is in no such block follows the main thread.
    """
    thread = threading.get_ident()
    before, _settings[thread] = _settings.get(thread), enabled
    try:
        yield
    finally:
        if before is None:
            del _settings[thread]
        else:
            _settings[thread] = before


def fast_paths_enabled() -> bool:
    return _settings.get(threading.get_ident(), _settings.get(threading.main_thread().ident, True))


def fast_paths_apply(*tensors: Tensor) -> bool:
    """Whether the fast paths are on and can take these tensors. Tracers get plain PyTorch."""
    if torch.compiler.is_compiling() or torch.jit.is_tracing() or not fast_paths_enabled():
        return False
    if torch_internals.transforms_may_be_active():
        return False
    return all(_is_ordinary(tensor) for tensor in tensors)


def _is_ordinary(tensor: Tensor) -> bool:
    # Autocast feeds bfloat16 to the layers. Outside autocast the user chose it, so PyTorch runs it.
    return (
        boundary.has_own_values(tensor)
        and tensor.numel() > 0
        and (
            tensor.dtype == torch.float32
            or (tensor.dtype == torch.bfloat16 and torch.is_autocast_enabled(tensor.device.type))
        )
    )
