"""Faster ways to compute what the layers and the optimizer define. Private to the package."""

from repro.kernels.hardware import describe, flush_denormals, native_bf16
from repro.kernels.switch import fast_paths, fast_paths_enabled

__all__ = ["describe", "fast_paths", "fast_paths_enabled", "flush_denormals", "native_bf16"]
