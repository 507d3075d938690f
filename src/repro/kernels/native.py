"""Load the compiled kernels, and call them on tensors."""

import ctypes
import functools
from typing import Any

import torch
from torch import Tensor

from repro.kernels.build import BuildError, build
from repro.kernels.switch import fast_paths_apply


@functools.cache
def load() -> ctypes.CDLL | str:
    """The library, or the reason why there is none."""
    try:
        library = ctypes.CDLL(str(build()))
        _torch_parallel_for()  # raises AttributeError if this PyTorch lacks it
        return library
    except (BuildError, OSError, AttributeError) as error:
        return str(error)


def available() -> bool:
    return not isinstance(load(), str)


def accepts(*tensors: Tensor) -> bool:
    """Whether the compiled kernels should take these tensors."""
    return fast_paths_apply(*tensors) and all(t.is_cpu for t in tensors) and available()


def call(name: str, *arguments: Any) -> None:
    """Run a kernel on as many threads as torch uses. The caller answers for shapes and types."""
    library = load()
    assert not isinstance(library, str), library
    library.set_threads(ctypes.c_int64(torch.get_num_threads()), _torch_parallel_for())
    getattr(library, name)(*map(_to_c, arguments))


@functools.cache
def _torch_parallel_for() -> Any:
    """PyTorch's own parallel loop. The search for it covers the libraries that `_C` links to."""
    return ctypes.CDLL(torch._C.__file__).torch_parallel_for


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
