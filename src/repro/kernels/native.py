"""Load the compiled kernels, and call them on tensors."""

import ctypes
import functools
from typing import Any

import torch
from torch import Tensor

from repro.kernels import torch_internals
from repro.kernels.build import BuildError, build
from repro.kernels.switch import fast_paths_apply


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
    """Run a kernel on PyTorch's threads. The caller must have checked shapes and types."""
    library = load()
    assert not isinstance(library, str), library
    library.set_threads(ctypes.c_int64(torch.get_num_threads()), torch_internals.parallel_for())
    getattr(library, name)(*map(_to_c, arguments))


def _to_c(argument: Any) -> Any:
    match argument:
        case Tensor():
            assert argument.is_contiguous()
            return ctypes.c_void_p(argument.data_ptr())
        case int():
            return ctypes.c_int64(argument)
        case float():
            return ctypes.c_double(argument)
        case ctypes.Structure():
            return ctypes.byref(argument)
    return argument
