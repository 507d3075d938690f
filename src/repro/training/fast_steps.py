"""Chooses the fastest training step that a network and device allow. All make the same update."""

import functools
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor, nn

from repro import kernels
from repro.config.run import RunConfig
from repro.config.schema import flatten
from repro.data.examples import Examples
from repro.kernels import native
from repro.kernels.dense_step import DenseBlock, DenseStack
from repro.kernels.gpu.launch import works_on
from repro.nn import Maxout
from repro.nn.losses import Adversarial, CrossEntropy
from repro.nn.network import Layer, Network
from repro.optim import AdamW
from repro.training.graphed_step import GraphedStep
from repro.training.step import Step


def make_step(config: RunConfig, network: Network, examples: Examples) -> Step:
    """Build the training step, with a new optimizer. `trainer.fast=false` gives the plain one."""
    kind = Step
    if config.trainer.fast and examples.x.is_cpu:
        if _has_compiled_update(config) and all(map(_is_dense, network)) and native.available():
            kind = DenseStep
    elif config.trainer.fast and examples.x.is_cuda and _stays_on_the_gpu(config):
        kind = GraphedStep
    return kind(config, network, examples)


def _has_compiled_update(config: RunConfig) -> bool:
    """Whether the compiled step has the config's optimizer and loss."""
    losses = "repro.nn.losses.CrossEntropy", "repro.nn.losses.Adversarial"
    return config.optimizer.target in ("repro.optim.Momentum", "repro.optim.AdamW") and (
        config.loss is None or config.loss.target in losses
    )


def _stays_on_the_gpu(config: RunConfig) -> bool:
    """Whether all of an update's work is known to be the GPU's, which is all that a graph replays.

    The user's own code may do more, and torchvision's transforms draw random numbers on the CPU.
    """
    augment = flatten(config.augment.spec()) if config.augment else {}
    targets = [target for key, target in augment.items() if key.endswith("_target_")]
    return not config.origin.sources and not any(t.startswith("torchvision.") for t in targets)


def describe_fast_paths(device: torch.device, step: Step | None) -> str:
    """Name the kernels and graphs that training used, for the result's provenance."""
    if device.type == "cpu" or not kernels.fast_paths_enabled():
        return kernels.describe()
    used = "Triton kernels" if works_on(device) else "PyTorch alone"
    return f"{used}, CUDA graphs" if isinstance(step, GraphedStep) and step.captures else used


class DenseStep(Step):
    """Updates a network of dense maxout layers in one compiled call, on a CPU.

    It keeps the optimizer's state as the optimizer does, so either step can resume the other's run.
    """

    def _update(self, indices: Tensor) -> None:
        stack, group = self._stack, self.optimizer.param_groups[0]
        if isinstance(self.optimizer, AdamW):
            counts = [state["step"].add_(1) for state in self.optimizer.state.values()]
            stack.settings.update = int(counts[0])
        momentum = group["betas"][0] if "betas" in group else group["momentum"]
        stack.step(*self._batch(indices), group["lr"], momentum, self.totals)

    def _set_lr_and_momentum(self, lr: float | Tensor, momentum: float | Tensor | None) -> None:
        super()._set_lr_and_momentum(lr, momentum)
        self.optimizer.param_groups[0]["lr"] = lr  # the kernel applies each layer's `lr_scale`

    @functools.cached_property
    def _stack(self) -> DenseStack:
        """The compiled layers, built at the first update so as to use a checkpoint's state."""
        assert isinstance(self.loss, CrossEntropy)
        settings = asdict(self.loss) | {"adversarial": isinstance(self.loss, Adversarial)}
        if self.clip_norm:
            settings["clip_norm"] = self.clip_norm
        if isinstance(self.optimizer, AdamW):
            given = self.optimizer.defaults
            settings |= {"beta2": given["betas"][1]} | {
                k: given[k] for k in ("eps", "weight_decay")
            }
        blocks = list(map(self._block, self.network, self.network.layers))
        return DenseStack(blocks, self.precision == "bf16", **settings)

    def _block(self, block: Any, settings: Layer) -> DenseBlock:
        weight, bias = block.layer.weight, block.layer.bias
        velocity, squares = "velocity", None
        if isinstance(self.optimizer, AdamW):
            velocity = "exp_avg"
            squares = self._state(weight, "exp_avg_sq"), self._state(bias, "exp_avg_sq")
            for parameter in (weight, bias):
                self.optimizer.state[parameter].setdefault("step", torch.zeros(()))
        return DenseBlock(
            weight=weight,
            bias=bias,
            weight_velocity=self._state(weight, velocity),
            bias_velocity=self._state(bias, velocity),
            pieces=getattr(block.layer, "pieces", 1),
            min_zero=getattr(block.layer, "min_zero", False),
            p=block.dropout.p,
            scale=block.dropout.scale,
            lr_scale=settings.lr_scale,
            max_norm=settings.max_norm,
            l2=self.weight_decay,
            squares=squares,
        )

    def _state(self, parameter: Tensor, key: str) -> Tensor:
        state: Tensor = self.optimizer.state[parameter].setdefault(key, torch.zeros_like(parameter))
        return state


def _is_dense(block: nn.Module) -> bool:
    layer = block.get_submodule("layer")
    if not all(parameter.requires_grad for parameter in block.parameters()):
        return False
    if type(layer) is nn.Linear:
        return layer.bias is not None
    return type(layer) is Maxout and (layer.activation, layer.norm, layer.gate) == (None,) * 3
