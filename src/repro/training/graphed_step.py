"""The training step as a CUDA graph. Without one, a GPU mostly waits for Python to launch work."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from weakref import WeakSet

import torch
from torch import Tensor

from repro.config.run import RunConfig
from repro.data.examples import Examples
from repro.errors import describe
from repro.nn.network import Network
from repro.optim import AdamW, Momentum
from repro.training import randomness
from repro.training.step import Step

log = logging.getLogger(__name__)

WARM_UP = 3  # eager updates before a capture, in which CUDA's libraries allocate their memory

# The networks for which a capture has failed. Each phase has a new step, which must not warn again.
_uncapturable: WeakSet[Network] = WeakSet()


@dataclass(frozen=True)
class Capture:
    """A graph, and the tensors at whose fixed addresses it reads and writes."""

    graph: torch.cuda.CUDAGraph
    indices: Tensor
    gradients: list[tuple[Tensor, Tensor | None]]  # each parameter with its gradient


class GraphedStep(Step):
    """Makes the same update as `Step`, by replaying one CUDA graph for each batch size.

    `Momentum` and `AdamW` can read their settings from tensors, so their steps are in the graph.
    Any other optimizer steps after the replay, since a graph would freeze its Python numbers.
    """

    def __init__(self, config: RunConfig, network: Network, examples: Examples) -> None:
        super().__init__(config, network, examples)
        self.captures_optimizer = isinstance(self.optimizer, Momentum | AdamW)
        self.lr, self.momentum = (torch.zeros((), device=self.device) for _ in range(2))
        self.in_tensors: tuple[float, float | None] | None = None  # the values that those two hold
        self.stream = torch.cuda.Stream()
        self.captures: dict[int, Capture] = {}
        self.calls: Counter[int] = Counter()

    def _train(self, indices: Tensor, lr: float, momentum: float | None) -> None:
        if not self.captures_optimizer:
            self._set_lr_and_momentum(lr, momentum)
        elif self.in_tensors != (lr, momentum):
            self.in_tensors = lr, momentum
            self.lr.fill_(lr)
            if momentum is not None:
                self.momentum.fill_(momentum)

        size = len(indices)
        self.calls[size] += 1
        if self.calls[size] == WARM_UP + 1 and self.network not in _uncapturable:
            self._capture(indices.clone())
        if size in self.captures:
            self._replay(self.captures[size], indices)
        else:
            main = torch.cuda.current_stream()
            self.stream.wait_stream(main)
            with torch.cuda.stream(self.stream):
                self._update(indices)
            main.wait_stream(self.stream)

    def _update(self, indices: Tensor) -> None:
        if self.in_tensors:  # here, so that a graph records each layer's scaling of the rate
            self._set_lr_and_momentum(
                self.lr, None if self.in_tensors[1] is None else self.momentum
            )
        super()._update(indices)

    def _capture(self, indices: Tensor) -> None:
        """Record an update without running it. If that fails, warn and go on without graphs."""
        graph, generators = torch.cuda.CUDAGraph(), randomness.generator_states(self.device)
        try:
            # The outer block restores the current stream, which a failed capture does not do.
            # "thread_local" lets other threads, such as W&B's, call CUDA during the capture.
            with (
                torch.cuda.stream(self.stream),
                torch.cuda.graph(graph, stream=self.stream, capture_error_mode="thread_local"),
            ):
                if self.captures_optimizer:
                    with _marked_capturable(self.optimizer):
                        self._update(indices)
                else:
                    self._compute_gradients(indices)
        except RuntimeError as error:
            cause = describe(error.__context__ or error).splitlines()[0]
            log.warning("Training goes on more slowly, as CUDA could not record a step: %s", cause)
            _uncapturable.add(self.network)
            # The random generator stays in capture mode until some capture succeeds.
            with torch.cuda.graph(torch.cuda.CUDAGraph(), capture_error_mode="thread_local"):
                indices.clone()
            randomness.restore_generators(generators, self.device)
        else:
            gradients = [(p, p.grad) for p in self.network.parameters()]
            self.captures[len(indices)] = Capture(graph, indices, [*gradients])
        self._clear_gradients()

    def _replay(self, capture: Capture, indices: Tensor) -> None:
        capture.indices.copy_(indices)
        capture.graph.replay()
        if not self.captures_optimizer:
            for parameter, gradient in capture.gradients:
                parameter.grad = gradient
            self._apply_gradients()


@contextmanager
def _marked_capturable(optimizer: torch.optim.Optimizer) -> Iterator[None]:
    """Within this block, let PyTorch's optimizer be recorded. Outside one, the mark would warn."""
    groups = [group for group in optimizer.param_groups if "capturable" in group]
    for group in groups:
        group["capturable"] = True
    try:
        yield
    finally:
        for group in groups:
            group["capturable"] = False
