"""Muon for a whole network. `torch.optim.Muon` takes only matrices, and always uses bfloat16."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

from repro.optim.adamw import check_betas

# A Newton-Schulz step maps each singular value s to a s + b s^3 + c s^5, with Jordan's a, b and c.
COEFFICIENTS = 3.4445, -4.7750, 2.0315
ADAMW_RMS = 0.2  # the typical root mean square of AdamW's update, before the learning rate


class Muon(torch.optim.Optimizer):
    """Orthogonalised Nesterov momentum for hidden weights (Jordan et al., 2024), AdamW elsewhere.

    A convolution's weight counts as a matrix with one row for each filter. The update is scaled to
    the size of AdamW's, so one learning rate and one decoupled `weight_decay` serve both.

    The last weight is taken to be the output layer's. It gets AdamW, with `betas` and `eps`. So do
    one-dimensional parameters and groups with `weights=False`, and these are not decayed.
    """

    def __init__(
        self,
        params: ParamsT,
        lr: float = 1e-3,
        momentum: float = 0.95,
        weight_decay: float = 0.01,
        ns_steps: int = 5,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
    ) -> None:
        for name, value in {"lr": lr, "weight_decay": weight_decay, "eps": eps}.items():
            if value < 0:
                raise ValueError(f"{name} must not be negative, but is {value}")
        if not 0 <= momentum < 1:
            raise ValueError(f"momentum must be at least 0 and under 1, not {momentum}")
        if not 1 <= ns_steps <= 100:
            raise ValueError(f"ns_steps must be from 1 to 100, not {ns_steps}")
        check_betas(betas)
        defaults = {"lr": lr, "momentum": momentum, "weight_decay": weight_decay}
        super().__init__(params, defaults | {"ns_steps": ns_steps, "betas": betas, "eps": eps})

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update the parameters. Under autocast, the orthogonalisation uses the lower precision."""
        with torch.enable_grad():
            loss = closure() if closure else None
        parameters = [(p, group) for group in self.param_groups for p in group["params"]]
        weights = [p for p, group in parameters if _is_weight(p, group)]
        for p, group in parameters:
            if p.grad is None:
                continue
            if _is_weight(p, group):
                p.mul_(1 - group["lr"] * group["weight_decay"])
            is_hidden = _is_weight(p, group) and p is not weights[-1]
            direction = _muon_direction if is_hidden else _adam_direction
            p.sub_(direction(p.grad, self.state[p], group), alpha=group["lr"])
        return loss


def _is_weight(parameter: Tensor, group: dict[str, Any]) -> bool:
    return parameter.dim() > 1 and group.get("weights", True)


def _muon_direction(grad: Tensor, state: dict[str, Any], group: dict[str, Any]) -> Tensor:
    if not state:
        state["velocity"] = torch.zeros_like(grad)
    velocity = state["velocity"].mul_(group["momentum"]).add_(grad)
    matrix = grad.add(velocity, alpha=group["momentum"]).flatten(1)  # Nesterov's look-ahead
    # An orthogonal matrix's entries have a root mean square of 1 / sqrt(its longer side).
    scale = ADAMW_RMS * math.sqrt(max(matrix.shape))
    return scale * _orthogonalise(matrix, group["ns_steps"]).to(grad.dtype).reshape(grad.shape)


def _orthogonalise(matrix: Tensor, steps: int) -> Tensor:
    """Bring a matrix's singular values near 1 and keep its singular vectors, by Newton-Schulz."""
    if matrix.shape[0] > matrix.shape[1]:  # the wide form has the smaller Gram matrix
        return _orthogonalise(matrix.T, steps).T
    a, b, c = COEFFICIENTS
    x = matrix / torch.linalg.vector_norm(matrix).clamp(min=1e-7)
    for _ in range(steps):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


def _adam_direction(grad: Tensor, state: dict[str, Any], group: dict[str, Any]) -> Tensor:
    if not state:
        state.update(updates=0, mean=torch.zeros_like(grad), square=torch.zeros_like(grad))
    state["updates"] += 1
    beta1, beta2 = group["betas"]
    mean = state["mean"].lerp_(grad, 1 - beta1) / (1 - beta1 ** state["updates"])
    square = state["square"].lerp_(grad.square(), 1 - beta2) / (1 - beta2 ** state["updates"])
    return mean / (square.sqrt() + group["eps"])
