"""AdamW that decays the weights, and leaves biases and normalisation scales alone."""

from typing import Any

import torch
from torch.optim.optimizer import ParamsT


class AdamW(torch.optim.AdamW):
    """Adam with decoupled weight decay (Loshchilov and Hutter, 2019), in PyTorch's fused form.

    Each step first multiplies the weights by `1 - lr * weight_decay`. A parameter group with
    `weights=False`, which is how a network's biases and scales come, is not decayed.
    """

    def __init__(
        self,
        params: ParamsT,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.01,
    ) -> None:
        check_betas(betas)
        super().__init__(params, lr, betas, eps, weight_decay, fused=True)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        undecayed = {} if param_group.get("weights", True) else {"weight_decay": 0.0}
        super().add_param_group(undecayed | param_group)


def check_betas(betas: Any) -> None:
    is_pair = isinstance(betas, tuple | list) and len(betas) == 2
    if not (is_pair and all(isinstance(beta, int | float) and 0 <= beta < 1 for beta in betas)):
        raise ValueError(f"betas must be two numbers, each at least 0 and under 1, not {betas}")
