"""One training update: augmentation, loss, gradients, clipping, optimizer, max-norm and EMA."""

from contextlib import nullcontext
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from repro.config.run import RunConfig
from repro.data.augment import changes_labels
from repro.data.examples import Examples
from repro.errors import UserError
from repro.nn.batch_norm import accepting_one_example
from repro.nn.narrow_convolutions import narrow_inputs_in_fp32, strided_convolutions
from repro.nn.network import Network
from repro.optim import AdamW, Momentum, Muon, max_norm_
from repro.training.average import WeightAverage
from repro.training.build import build_augmentation, build_loss, build_optimizer
from repro.training.hardware import autocast


class Step:
    """Updates the network on one batch, with autograd. It owns the optimizer and the average.

    Parameters that do not require a gradient are left as they are.
    """

    def __init__(self, config: RunConfig, network: Network, examples: Examples) -> None:
        self.network, self.examples = network, examples
        self.device, self.precision = examples.x.device, config.trainer.precision
        cpu_bf16 = self.device.type == "cpu" and self.precision == "bf16"
        self.strided = strided_convolutions(network) if cpu_bf16 else []
        self.augment, self.loss = build_augmentation(config), build_loss(config)
        # Either may be a module with tensors of its own. Those are checkpointed, but not trained.
        parts = {"augment": self.augment, "loss": self.loss}
        self.modules = nn.ModuleDict({k: v for k, v in parts.items() if isinstance(v, nn.Module)})
        self.modules.to(self.device).requires_grad_(False)
        self.classes = None  # counted only if the augmentation needs class probabilities
        if self.augment is not None and changes_labels(self.augment):
            self.classes = self._predict(examples[examples.y.new_zeros(1)][0]).shape[1]
        self.optimizer = build_optimizer(config, network)
        self.weight_decay, self.clip_norm = config.optimizer.l2, config.trainer.clip_norm
        self.average = WeightAverage(network, config.trainer.ema) if config.trainer.ema else None
        # The epoch's summed loss and its number of mistakes, kept on the device to avoid waiting.
        self.totals = torch.zeros(2, device=self.device)

    def __call__(self, indices: Tensor, lr: float, momentum: float | None) -> None:
        self._train(indices, lr, momentum)
        if self.average:
            self.average.update()

    def state_dict(self) -> dict[str, Any]:
        """Everything needed to resume. The keys are part of the checkpoint format."""
        state = {"optimizer": self.optimizer.state_dict()["state"], "totals": self.totals}
        if self.average:
            state["average"] = self.average.state_dict()
        if modules := self.modules.state_dict():
            state["step_modules"] = modules
        return state

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": saved["optimizer"]})
        self.totals.copy_(saved["totals"])
        if self.average:
            self.average.load_state_dict(saved["average"])
        if "step_modules" in saved:
            self.modules.load_state_dict(saved["step_modules"])

    def _train(self, indices: Tensor, lr: float, momentum: float | None) -> None:
        rate: float | Tensor = lr
        if self.examples.x.is_cuda and isinstance(self.optimizer, AdamW):
            # This rounds the rate as a CUDA graph does. Adam would magnify any difference.
            rate = torch.full((), lr, device=self.device)
        self._set_lr_and_momentum(rate, momentum)
        self._update(indices)

    def _set_lr_and_momentum(self, lr: float | Tensor, momentum: float | Tensor | None) -> None:
        applies_lr_scale = isinstance(self.optimizer, Momentum)
        for group in self.optimizer.param_groups:
            group["lr"] = lr if applies_lr_scale else lr * group["lr_scale"]
            if momentum is not None and "momentum" in group:
                group["momentum"] = momentum

    def _batch(self, indices: Tensor) -> tuple[Tensor, Tensor]:
        x, y = self.examples[indices]
        if self.augment is None:
            return x, y
        if self.classes is None:
            return self.augment(x), y
        batch = self.augment(x, F.one_hot(y, self.classes).float())
        match batch:
            case (Tensor() as x, Tensor() as y) if y.shape == (len(x), self.classes):
                return x, y
        raise UserError(
            "augment: it takes x and y, so it must return both. Like the y that it gets, the new y "
            "holds class probabilities, with a row for each example."
        )

    def _update(self, indices: Tensor) -> None:
        self._compute_gradients(indices)
        self._apply_gradients()

    def _compute_gradients(self, indices: Tensor) -> None:
        x, y = self._batch(indices)
        loss, logits = self._loss_and_logits(x, y)
        loss.backward()

        with torch.no_grad():
            labels = y if y.dim() == 1 else y.argmax(1)  # of mixed labels, the larger share counts
            self.totals += torch.stack([loss * len(y), (logits.argmax(1) != labels).sum()])
            if self.clip_norm:
                nn.utils.clip_grad_norm_(self.network.parameters(), self.clip_norm)
            if self.weight_decay:
                for weight, _ in self._weights():
                    if weight.grad is not None:
                        weight.grad.add_(weight, alpha=self.weight_decay)

    def _loss_and_logits(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """Return the loss, and the logits of the first pass that it makes over the batch."""
        outputs: list[Tensor] = []

        def keep(block: nn.Module, inputs: Any, logits: Tensor) -> Tensor:
            outputs.append(logits.float())  # so that any loss is computed in fp32
            return outputs[-1]

        with (
            self.network[-1].register_forward_hook(keep),
            autocast(self.device, self.precision),
            narrow_inputs_in_fp32(self.strided) if self.strided else nullcontext(),
            accepting_one_example(self.network) if len(y) == 1 else nullcontext(),
        ):
            loss = self.loss(self.network, x, y)
        if not (isinstance(loss, Tensor) and loss.dim() == 0 and loss.requires_grad):
            raise UserError(
                "loss: it must return the batch's mean loss, as a tensor of one number with no "
                "axes, which depends on the network's weights."
            )
        return loss, outputs[0] if outputs and len(outputs[0]) == len(y) else self._predict(x)

    @torch.no_grad()
    def _predict(self, x: Tensor) -> Tensor:
        """Return the logits in evaluation mode, which draws no masks and updates no statistics."""
        logits: Tensor = self.network.eval()(x)
        self.network.train()
        return logits

    @torch.no_grad()
    def _apply_gradients(self) -> None:
        if isinstance(self.optimizer, Muon):  # its matrix products can cost more than the network's
            with autocast(self.device, self.precision):
                self.optimizer.step()
        else:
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
        """Each trainable weight tensor, biases left out, with its max-norm constraint."""
        groups = [group for group in self.optimizer.param_groups if group["weights"]]
        return [
            (w, group["max_norm"]) for group in groups for w in group["params"] if w.requires_grad
        ]
