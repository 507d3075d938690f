"""The same update as `Step`'s with less overhead, for the networks and devices that allow it."""

import functools
from typing import Any

import torch
from torch import Tensor, nn

from repro.data.examples import Examples
from repro.kernels import native
from repro.kernels.dense_step import DenseBlock, DenseStack
from repro.nn import Maxout
from repro.nn.network import Network
from repro.runs.config import RunConfig
from repro.training.step import Step

WARM_UP = 3  # ordinary updates before a capture, in which CUDA's libraries allocate their memory


def make_step(config: RunConfig, network: Network, examples: Examples) -> Step:
    kind = Step
    if config.trainer.fast and config.optimizer.target == "repro.optim.Momentum":
        if examples.x.is_cpu and all(map(_is_dense, network)) and native.available():
            kind = DenseStep
        # The user's own code might wait for the GPU, which a graph forbids.
        elif examples.x.is_cuda and not config.origin.sources:
            kind = GraphedStep
    return kind(config, network, examples)


class DenseStep(Step):
    """On a CPU, a stack of dense maxout layers is one compiled call."""

    def _update(self, indices: Tensor) -> None:
        group = self.optimizer.param_groups[0]
        self._stack.step(*self._batch(indices), group["lr"], group["momentum"], self.totals)

    @functools.cached_property
    def _stack(self) -> DenseStack:
        """Made at the first update, by when a checkpoint has brought its own velocities."""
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
                    l2=self.l2,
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
    if type(layer) is nn.Linear:
        return layer.bias is not None
    return type(layer) is Maxout and layer.activation is None and layer.norm is None


class GraphedStep(Step):
    """The same update, replayed as a CUDA graph: small nets otherwise wait on kernel launches.

    A graph reads fixed addresses, so the indices and rates are copied into tensors made once.
    """

    def __init__(self, config: RunConfig, network: Network, examples: Examples) -> None:
        super().__init__(config, network, examples)
        self.indices = torch.zeros(config.trainer.batch_size, dtype=torch.long, device=self.device)
        self.lr, self.momentum = torch.zeros(2, device=self.device).unbind()
        self.graph: torch.cuda.CUDAGraph | None = None
        self.full_batches = 0

    def __call__(self, indices: Tensor, lr: float, momentum: float | None) -> None:
        self._set_rates(
            self.lr.fill_(lr), None if momentum is None else self.momentum.fill_(momentum)
        )
        if len(indices) != len(self.indices):
            self._update(indices)
            return
        self.indices.copy_(indices)
        self.full_batches += 1
        if self.full_batches <= WARM_UP:
            main, side = torch.cuda.current_stream(), torch.cuda.Stream()
            side.wait_stream(main)
            with torch.cuda.stream(side):
                self._update(self.indices)
            main.wait_stream(side)
            return
        if self.graph is None:
            self.graph = torch.cuda.CUDAGraph()
            # Other threads, such as W&B's, must be free to call CUDA meanwhile.
            with torch.cuda.graph(self.graph, capture_error_mode="thread_local"):
                self._update(self.indices)  # recorded, not run
        self.graph.replay()
