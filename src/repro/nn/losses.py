"""Training losses. Each is called with the network and a batch, and returns the batch's mean loss.

The labels `y` are class numbers, (batch,), or class probabilities, (batch, classes).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


@dataclass(frozen=True)
class CrossEntropy:
    """The cross-entropy of the softmax.

    `label_smoothing` is the share of each label's probability that is spread over all the classes.
    """

    label_smoothing: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.label_smoothing < 1:
            raise ValueError(
                f"label_smoothing must be at least 0 and under 1, not {self.label_smoothing}"
            )

    def __call__(self, network: nn.Module, x: Tensor, y: Tensor) -> Tensor:
        return F.cross_entropy(network(x).float(), y, label_smoothing=self.label_smoothing)


@dataclass(frozen=True, kw_only=True)
class Adversarial(CrossEntropy):
    """Adversarial training with the fast gradient sign method (Goodfellow et al., 2015).

    With J the cross-entropy, the loss is alpha J(x) + (1 - alpha) J(x + epsilon sign(dJ/dx)).
    The perturbed inputs are not clipped, and each of the two terms draws its own dropout masks.
    """

    epsilon: float = 0.25
    alpha: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.epsilon < 0:
            raise ValueError(f"epsilon must not be negative, but is {self.epsilon}")
        if not 0 <= self.alpha <= 1:
            raise ValueError(f"alpha must be from 0 to 1, not {self.alpha}")

    def __call__(self, network: nn.Module, x: Tensor, y: Tensor) -> Tensor:
        x = x.detach().requires_grad_()
        parameters = [p for p in network.parameters() if p.requires_grad]
        clean = super().__call__(network, x.clone(), y)  # a network may write to its input
        # One backward pass gives both the attack's direction and this term's gradients.
        with torch.autocast(x.device.type, enabled=False):
            direction, *gradients = torch.autograd.grad(clean, [x, *parameters], allow_unused=True)
        clean = _WithGradients.apply(clean.detach(), gradients, *parameters)
        attacked = super().__call__(
            network, x.detach().add(direction.sign(), alpha=self.epsilon), y
        )
        return self.alpha * clean + (1 - self.alpha) * attacked


class _WithGradients(torch.autograd.Function):
    """A loss whose gradients are already known, so that its backward pass need not be repeated."""

    @staticmethod
    def forward(
        ctx: Any, loss: Tensor, gradients: Sequence[Tensor | None], *parameters: Tensor
    ) -> Tensor:
        ctx.gradients = gradients
        return loss.clone()

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *(None if g is None else g * scale for g in ctx.gradients)
