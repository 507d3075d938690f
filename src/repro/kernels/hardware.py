"""Report what this machine supports, and set how its CPU treats denormal numbers."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from repro.kernels import native, torch_internals
from repro.kernels.switch import fast_paths_enabled


def native_bf16(device: torch.device | str) -> bool:
    """Whether the device has instructions for bfloat16. Emulating it is slower than float32."""
    device = torch.device(device)
    if device.type == "cuda":
        return torch.cuda.is_available() and torch.cuda.get_device_capability(device)[0] >= 8
    return (
        device.type == "cpu"
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
        and torch_internals.has_avx512_bf16()
    )


def describe() -> str:
    """Say in one line which implementation the CPU uses."""
    if not fast_paths_enabled():
        return "plain PyTorch (fast paths are off)"
    library = native.load()
    return f"PyTorch alone ({library})" if isinstance(library, str) else "compiled kernels"


def fallback_warning() -> str | None:
    """Say why the CPU has no compiled kernels and how to get them. None if it has them."""
    if not isinstance(reason := native.load(), str):
        return None
    remedy = {
        "darwin": "Run `xcode-select --install` to get a compiler.",
        "win32": "Run under WSL to get them.",
    }.get(sys.platform, "Install g++ or clang++, or name a C++17 compiler in CXX.")
    if reason == torch_internals.missing():
        remedy = "Install another version of PyTorch, or update maxout-repro."
    return (
        f"Training in plain PyTorch, which is slower than the compiled kernels: {reason}. {remedy}"
    )


@contextmanager
def flush_denormals() -> Iterator[None]:
    """Within this block, the CPU treats denormal numbers as zero, since they can be very slow.

    `torch.set_flush_denormal` affects only the calling thread. The compiled kernels extend it to
    PyTorch's worker threads. Without them, `Momentum` zeroes its own tiny velocities.
    """
    before = sys.float_info.min / 2 == 0
    _set_flush_denormal(True)
    try:
        yield
    finally:
        _set_flush_denormal(before)


def _set_flush_denormal(mode: bool) -> None:
    def on_this_thread() -> None:
        torch.set_flush_denormal(mode)

    if fast_paths_enabled() and native.available():
        native.call("on_every_thread", ctypes.CFUNCTYPE(None)(on_this_thread))
    else:
        on_this_thread()
