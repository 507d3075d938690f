"""Load the compiled kernels, and call them on tensors."""

import ctypes
import functools
from typing import Any

import torch
from torch import Tensor

from repro.kernels import boundary, torch_internals
from repro.kernels.build import BuildError, build
from repro.kernels.switch import fast_paths_apply

_OUT_OF_MEMORY = 1  # `Status` in csrc/guard.h
_Kernel = ctypes.CFUNCTYPE(ctypes.c_int)


@functools.cache
def load() -> ctypes.CDLL | str:
    """Load the compiled library. If that fails, return the reason."""
    try:
        library = ctypes.CDLL(str(build()))
        return torch_internals.missing() or library
    except (BuildError, OSError) as error:
        return str(error)


def available() -> bool:
    return not isinstance(load(), str)


def accepts(*tensors: Tensor) -> bool:
    """Whether the compiled kernels should take these tensors."""
    return fast_paths_apply(*tensors) and all(t.is_cpu for t in tensors) and available()


def call(name: str, *arguments: Any) -> None:
    """Run a kernel on PyTorch's threads.

    A tensor must be float32. Pass `boundary.address` of one that has another dtype, or whose shape
    the caller has not made or checked itself.
    """
    library = load()
    if isinstance(library, str):
        raise RuntimeError(f"There are no compiled kernels: {library}")
    library.set_threads(ctypes.c_int64(torch.get_num_threads()), torch_internals.parallel_for())
    status = _Kernel.in_dll(library, f"guarded_{name}")(*map(_to_c, arguments))
    if status == _OUT_OF_MEMORY:
        raise MemoryError(f"The kernel {name} ran out of memory. Try a smaller batch.")
    if status:
        raise RuntimeError(f"The kernel {name} failed.")


def _to_c(argument: Any) -> Any:
    match argument:
        case Tensor():
            return boundary.address(argument)
        case int():
            return ctypes.c_int64(argument)
        case float():
            return ctypes.c_double(argument)
        case ctypes.Structure():
            return ctypes.byref(argument)
    return argument
