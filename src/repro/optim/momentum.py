"""SGD with momentum as the paper's code applies it, followed by the max-norm constraint."""

import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

from repro.kernels.gpu import update as gpu
from repro.kernels.update import can_fuse_update, fused_update


class Momentum(torch.optim.Optimizer):
    """SGD with momentum, with the learning rate inside the velocity and a max-norm constraint.

    The update is `v = momentum * v - lr * lr_scale * gradient`, then `p = p + v`, then `max_norm_`.
    `torch.optim.SGD` applies the learning rate outside the velocity, so the two agree only while
    the learning rate is constant.

    Each setting may be given per parameter group. `max_norm` skips one-dimensional parameters. Keep
    biases that have more axes in a group without it.
    """

    # PyTorch wraps these only to hide them from torch.compile. The wrapper imports the compiler,
    # which takes seconds, and a run never needs it.
    add_param_group = inspect.unwrap(torch.optim.Optimizer.add_param_group)
    zero_grad = inspect.unwrap(torch.optim.Optimizer.zero_grad)
    state_dict = inspect.unwrap(torch.optim.Optimizer.state_dict)
    load_state_dict = inspect.unwrap(torch.optim.Optimizer.load_state_dict)

    def __init__(
        self,
        params: ParamsT,
        lr: float,
        momentum: float = 0.9,
        *,
        lr_scale: float = 1.0,
        max_norm: float | None = None,
    ) -> None:
        if lr < 0:
            raise ValueError(f"lr must not be negative, but is {lr}")
        if not 0 <= momentum < 1:
            raise ValueError(f"momentum must be at least 0 and under 1, not {momentum}")
        defaults = {"lr": lr, "momentum": momentum, "lr_scale": lr_scale, "max_norm": max_norm}
        super().__init__(params, defaults)

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        for group in self.param_groups:
            lr, momentum, lr_scale = group["lr"], group["momentum"], group["lr_scale"]
            for p in group["params"]:
                if p.grad is None:
                    continue
                if "velocity" not in self.state[p]:
                    self.state[p]["velocity"] = torch.zeros_like(p)
                tensors = p, self.state[p]["velocity"], p.grad
                max_norm = group["max_norm"] if p.dim() > 1 else None
                if gpu.can_fuse_update(*tensors, lr, momentum):
                    gpu.fused_update(*tensors, lr, momentum, lr_scale, max_norm)
                else:
                    update = fused_update if can_fuse_update(*tensors) else _update
                    update(*tensors, lr * lr_scale, momentum, max_norm)
        return loss


def _update(
    parameter: Tensor,
    velocity: Tensor,
    grad: Tensor,
    lr: float | Tensor,
    momentum: float | Tensor,
    max_norm: float | None,
) -> None:
    """Update one parameter in place, with plain PyTorch operations."""
    velocity.mul_(momentum)
    if isinstance(lr, Tensor):  # as in a CUDA graph, where reading it would synchronise
        velocity.addcmul_(grad, lr, value=-1)
    else:
        velocity.sub_(grad, alpha=lr)
    if velocity.is_cpu and velocity.dtype == torch.float32:
        # The velocity of a piece that never wins decays into slow denormals, and sticks there.
        torch.hardshrink(velocity, 1e-30, out=velocity)
    parameter.add_(velocity)
    if max_norm is not None:
        max_norm_(parameter, max_norm)


@torch.no_grad()
def max_norm_(weight: Tensor, bound: float) -> Tensor:
    """Apply the max-norm constraint in place, and return `weight`.

    Each row or filter `weight[i]` whose Euclidean norm exceeds `bound` is scaled down to that norm.
    """
    norm = torch.linalg.vector_norm(weight, dim=tuple(range(1, weight.dim())), keepdim=True)
    return weight.mul_(norm.clamp(max=bound) / norm.clamp(min=1e-7))
