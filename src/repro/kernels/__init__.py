"""Faster ways to compute what the layers and the optimizer define. Private to the package."""

from repro.kernels.switch import fast_paths, fast_paths_enabled

__all__ = ["fast_paths", "fast_paths_enabled"]
