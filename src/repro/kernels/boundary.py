"""Checks every tensor whose memory is handed to a kernel, since the kernels trust what they get."""

import ctypes
from collections.abc import Sequence

import torch
from torch import Tensor, nn


def has_own_values(tensor: Tensor) -> bool:
    """Whether the tensor's values lie in memory as they are, so that a kernel can read them.

    Autograd also makes tensors that only stand for values: all zeros, a negation, or a batch.
    """
    if type(tensor) not in (Tensor, nn.Parameter) or tensor.layout != torch.strided:
        return False
    try:
        return tensor.data_ptr() != 0 and not tensor.is_neg()
    except RuntimeError:  # it has no storage
        return False


def address(
    tensor: Tensor, shape: Sequence[int] | None = None, dtype: torch.dtype = torch.float32
) -> ctypes.c_void_p:
    """Return the address of a contiguous CPU tensor of this shape and dtype, or raise."""
    if not (has_own_values(tensor) and tensor.is_cpu and tensor.is_contiguous()):
        fault = "is not contiguous memory on the CPU"
    elif tensor.dtype != dtype:
        fault = f"has dtype {tensor.dtype} in place of {dtype}"
    elif shape is not None and tensor.shape != tuple(shape):
        fault = f"has shape {tuple(tensor.shape)} in place of {tuple(shape)}"
    elif (
        tensor.storage_offset() * tensor.itemsize + tensor.nbytes
        > tensor.untyped_storage().nbytes()
    ):
        fault = "is larger than its storage"
    else:
        return ctypes.c_void_p(tensor.data_ptr())
    raise RuntimeError(f"A tensor for a compiled kernel {fault}.")
