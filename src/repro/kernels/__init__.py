"""Fast implementations of the layers and the optimizer. They are not part of the public API."""

from repro.kernels.hardware import describe, flush_denormals, native_bf16
from repro.kernels.switch import fast_paths, fast_paths_enabled

__all__ = ["describe", "fast_paths", "fast_paths_enabled", "flush_denormals", "native_bf16"]
