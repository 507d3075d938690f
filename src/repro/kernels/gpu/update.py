"""The momentum update and the max-norm constraint in one kernel."""

import torch
from torch import Tensor

from repro.kernels.gpu.launch import accepts, launch

LONGEST_ROW = 2**14  # a program keeps its row in registers


def can_fuse_update(
    parameter: Tensor, velocity: Tensor, grad: Tensor, lr: float | Tensor, momentum: float | Tensor
) -> bool:
    """The kernel reads the learning rate and the momentum from tensors on the device."""
    tensors = parameter, velocity, grad
    return (
        isinstance(lr, Tensor)
        and isinstance(momentum, Tensor)
        and accepts(*tensors, lr, momentum)
        and all(t.dtype == torch.float32 and t.is_contiguous() for t in tensors)
        and parameter.shape == velocity.shape == grad.shape
        and parameter.numel() // _rows(parameter) <= LONGEST_ROW
    )


def fused_update(
    parameter: Tensor,
    velocity: Tensor,
    grad: Tensor,
    lr: Tensor,
    momentum: Tensor,
    lr_scale: float,
    max_norm: float | None,
) -> None:
    """The step of `repro.optim.Momentum`, in place. `max_norm` bounds each `parameter[i]`."""
    rows = _rows(parameter)
    size = parameter.numel() // rows
    columns = 1 << (size - 1).bit_length()
    launch(
        "momentum_update",
        (rows,),
        *(parameter, velocity, grad, lr, momentum),
        *(float(lr_scale), None if max_norm is None else float(max_norm), size),
        COLUMNS=columns,
        num_warps=min(max(columns // 512, 1), 16),
    )
    torch.autograd.graph.increment_version((parameter, velocity))


def _rows(parameter: Tensor) -> int:
    return len(parameter) if parameter.dim() > 1 else 1
