"""One training update: augmentation, loss, gradients, weight decay, optimizer and max-norm."""

import torch
import torch.nn.functional as F
from torch import Tensor

from repro.config.run import RunConfig
from repro.data.examples import Examples
from repro.nn.network import Network
from repro.optim import Momentum, max_norm_
from repro.training.build import build_augmentation, build_optimizer
from repro.training.hardware import autocast


class Step:
    """Updates the network on one batch, with autograd. It owns the optimizer."""

    def __init__(self, config: RunConfig, network: Network, examples: Examples) -> None:
        self.network, self.examples = network, examples
        self.device, self.precision = examples.x.device, config.trainer.precision
        self.augment = build_augmentation(config)
        self.optimizer = build_optimizer(config, network)
        self.weight_decay = config.optimizer.l2
        # The epoch's summed loss and its number of mistakes, kept on the device to avoid waiting.
        self.totals = torch.zeros(2, device=self.device)

    def __call__(self, indices: Tensor, lr: float, momentum: float | None) -> None:
        self._set_lr_and_momentum(lr, momentum)
        self._update(indices)

    def _set_lr_and_momentum(self, lr: float | Tensor, momentum: float | Tensor | None) -> None:
        applies_lr_scale = isinstance(self.optimizer, Momentum)
        for group in self.optimizer.param_groups:
            group["lr"] = lr if applies_lr_scale else lr * group["lr_scale"]
            if momentum is not None and "momentum" in group:
                group["momentum"] = momentum

    def _batch(self, indices: Tensor) -> tuple[Tensor, Tensor]:
        x, y = self.examples[indices]
        return x if self.augment is None else self.augment(x), y

    def _update(self, indices: Tensor) -> None:
        self._compute_gradients(indices)
        self._apply_gradients()

    def _compute_gradients(self, indices: Tensor) -> None:
        x, y = self._batch(indices)
        with autocast(self.device, self.precision):
            logits = self.network(x)
        loss = F.cross_entropy(logits.float(), y)
        loss.backward()

        with torch.no_grad():
            self.totals += torch.stack([loss * len(y), (logits.argmax(1) != y).sum()])
            if self.weight_decay:
                for weight, _ in self._weights():
                    if weight.grad is not None:
                        weight.grad.add_(weight, alpha=self.weight_decay)

    @torch.no_grad()
    def _apply_gradients(self) -> None:
        self.optimizer.step()
        if not isinstance(self.optimizer, Momentum):  # which applies max-norm itself
            for weight, max_norm in self._weights():
                if max_norm is not None:
                    max_norm_(weight, max_norm)
        self._clear_gradients()

    def _clear_gradients(self) -> None:
        for group in self.optimizer.param_groups:
            for parameter in group["params"]:
                parameter.grad = None

    def _weights(self) -> list[tuple[Tensor, float | None]]:
        """Each weight tensor, biases left out, with its max-norm constraint."""
        groups = [group for group in self.optimizer.param_groups if group["weights"]]
        return [(weight, group["max_norm"]) for group in groups for weight in group["params"]]
