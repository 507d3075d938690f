"""Every use of PyTorch's private API.

Any release of PyTorch may rename these. Each function then gives the answer that leads to the
slower, safe path, and tests/kernels/test_torch_internals.py fails to say which name has gone.
"""

import ctypes
import functools
from operator import attrgetter
from typing import Any

import torch

_functorch_active = attrgetter("_C._are_functorch_transforms_active")
_forward_ad_level = attrgetter("autograd.forward_ad._current_level")
_avx512_bf16_supported = attrgetter("cpu._is_avx512_bf16_supported")
_extension_path = attrgetter("_C.__file__")


def transforms_may_be_active() -> bool:
    """Whether the caller may be inside `torch.func` or forward-mode differentiation."""
    try:
        return bool(_functorch_active(torch)() or _forward_ad_level(torch) >= 0)
    except AttributeError:
        return True


def has_avx512_bf16() -> bool:
    """Whether the processor is known to have AVX-512's bfloat16 instructions."""
    try:
        return bool(_avx512_bf16_supported(torch)())
    except AttributeError:
        return False


@functools.cache
def parallel_for() -> Any:
    """PyTorch's parallel loop, as a C function. Call `missing` first to see that it exists."""
    # The search for a symbol also covers the libraries that the extension module links to.
    return ctypes.CDLL(_extension_path(torch)).torch_parallel_for


def missing() -> str | None:
    """Say what the compiled kernels need and this PyTorch lacks, or None if it has everything."""
    try:
        _functorch_active(torch), _forward_ad_level(torch), parallel_for()
    except (AttributeError, OSError) as error:
        return f"PyTorch {torch.__version__} is not supported by the kernels: {error}"
    return None
