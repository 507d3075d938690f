"""Chooses the fastest training step that a network and device allow. All make the same update."""

import functools
from typing import Any

import torch
from torch import Tensor, nn

from repro import kernels
from repro.config.run import RunConfig
from repro.config.schema import flatten
from repro.data.augment import changes_labels
from repro.data.examples import Examples
from repro.kernels import native
from repro.kernels.dense_step import DenseBlock, DenseStack
from repro.kernels.gpu.launch import works_on
from repro.nn import Maxout
from repro.nn.network import Network
from repro.training.build import build_augmentation
from repro.training.graphed_step import GraphedStep
from repro.training.step import Step


def make_step(config: RunConfig, network: Network, examples: Examples) -> Step:
    """Build the training step, with a new optimizer. `trainer.fast=false` gives the plain one."""
    kind = Step
    if config.trainer.fast and examples.x.is_cpu:
        if _is_papers_update(config) and all(map(_is_dense, network)) and native.available():
            kind = DenseStep
    elif config.trainer.fast and examples.x.is_cuda and _stays_on_the_gpu(config):
        kind = GraphedStep
    return kind(config, network, examples)


def _is_papers_update(config: RunConfig) -> bool:
    """Whether the update is momentum on the cross-entropy of unchanged labels, with no clipping."""
    augment = build_augmentation(config)
    return (
        config.optimizer.target == "repro.optim.Momentum"
        and config.loss is None
        and config.trainer.clip_norm is None
        and (augment is None or not changes_labels(augment))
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
    """Updates a network of dense maxout layers in one compiled call, on a CPU."""

    def _update(self, indices: Tensor) -> None:
        group = self.optimizer.param_groups[0]
        self._stack.step(*self._batch(indices), group["lr"], group["momentum"], self.totals)

    @functools.cached_property
    def _stack(self) -> DenseStack:
        """The compiled layers, built at the first update so as to use a checkpoint's velocities."""
        blocks: list[Any] = list(self.network)
        return DenseStack(
            [
                DenseBlock(
                    weight=block.layer.weight,
                    bias=block.layer.bias,
                    weight_velocity=self._velocity(block.layer.weight),
                    bias_velocity=self._velocity(block.layer.bias),
                    pieces=getattr(block.layer, "pieces", 1),
                    min_zero=getattr(block.layer, "min_zero", False),
                    p=block.dropout.p,
                    scale=block.dropout.scale,
                    lr_scale=settings.lr_scale,
                    max_norm=settings.max_norm,
                    l2=self.weight_decay,
                )
                for block, settings in zip(blocks, self.network.layers, strict=True)
            ],
            bf16=self.precision == "bf16",
        )

    def _velocity(self, parameter: Tensor) -> Tensor:
        velocity: Tensor = self.optimizer.state[parameter].setdefault(
            "velocity", torch.zeros_like(parameter)
        )
        return velocity


def _is_dense(block: nn.Module) -> bool:
    layer = block.get_submodule("layer")
    if not all(parameter.requires_grad for parameter in block.parameters()):
        return False
    if type(layer) is nn.Linear:
        return layer.bias is not None
    return type(layer) is Maxout and (layer.activation, layer.norm, layer.gate) == (None,) * 3
