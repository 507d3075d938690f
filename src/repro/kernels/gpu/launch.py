"""Decide whether the Triton kernels can run here, and launch them."""

import functools
import importlib
import logging
from typing import Any

import torch
from torch import Tensor

from repro.kernels.switch import fast_paths_apply

log = logging.getLogger(__name__)

MOST_VALUES = 2**31 - 2**20  # in one tensor: the kernels' addresses have 32 bits


def accepts(*tensors: Tensor) -> bool:
    """Whether the Triton kernels should take these tensors."""
    device = tensors[0].device
    return (
        fast_paths_apply(*tensors)
        and all(t.device == device and t.numel() < MOST_VALUES for t in tensors)
        and works_on(device)
    )


@functools.cache
def works_on(device: torch.device) -> bool:
    """Whether Triton compiles and runs a kernel on the device. Warns once for a GPU if not."""
    if device.type != "cuda":
        return False
    try:
        values = torch.zeros(5, 1, device=device).unbind()
        launch("momentum_update", (1,), *values, 1.0, None, 1, COLUMNS=1)
    except Exception as error:
        log.warning(
            "The GPU kernels are not used, so training is slower. They need the package triton, "
            "which comes with PyTorch on Linux, a C compiler and Python's headers. The cause: %s",
            str(error).strip().split("\n")[0] or type(error).__name__,
        )
        return False
    return True


def launch(name: str, grid: tuple[int, ...], *arguments: Any, **constants: int) -> None:
    """Run a kernel of `programs` on the device of its first argument."""
    kernel = getattr(importlib.import_module("repro.kernels.gpu.programs"), name)
    with torch.cuda.device_of(arguments[0]):
        kernel[grid](*arguments, **constants)


def tile(rows: int, columns: int, values: int) -> tuple[tuple[int, int], dict[str, int]]:
    """The grid and the tile's sides with which each program takes `values` of a matrix."""
    width = min(max(columns & -columns, 8), 64)  # a power of two that divides it, if one is near
    height = values // width
    return (-(-rows // height), -(-columns // width)), {"ROWS": height, "COLUMNS": width}
