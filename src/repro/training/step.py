"""One update: batch, augmentation, loss, gradients, optimizer and norm bound."""

import torch
import torch.nn.functional as F
from torch import Tensor

from repro.data.examples import Examples
from repro.nn.network import Network
from repro.optim import Momentum, max_norm_
from repro.runs.config import RunConfig
from repro.training.build import build_augmentation, build_optimizer
from repro.training.hardware import autocast

WARM_UP = 3  # ordinary updates before a capture, in which CUDA's libraries allocate their memory


class Step:
    def __init__(self, config: RunConfig, network: Network, examples: Examples) -> None:
        self.network, self.examples = network, examples
        self.device, self.precision = examples.x.device, config.trainer.precision
        self.augment = build_augmentation(config)
        self.optimizer = build_optimizer(config, network)
        self.l2 = config.optimizer.l2
        # The summed loss and the number of mistakes. They stay on the device until asked for.
        self.totals = torch.zeros(2, device=self.device)

    def __call__(self, indices: Tensor, lr: float, momentum: float | None) -> None:
        self._set_rates(lr, momentum)
        self._update(indices)

    def _set_rates(self, lr: float | Tensor, momentum: float | Tensor | None) -> None:
        own = isinstance(self.optimizer, Momentum)  # it applies the scale and the bound itself
        for group in self.optimizer.param_groups:
            group["lr"] = lr if own else lr * group["lr_scale"]
            if momentum is not None and "momentum" in group:
                group["momentum"] = momentum

    def _update(self, indices: Tensor) -> None:
        x, y = self.examples[indices]
        if self.augment is not None:
            x = self.augment(x)
        with autocast(self.device, self.precision):
            logits = self.network(x)
        loss = F.cross_entropy(logits.float(), y)
        loss.backward()

        with torch.no_grad():
            self.totals += torch.stack([loss * len(y), (logits.argmax(1) != y).sum()])
            if self.l2:
                for weight, _ in self._weights():
                    if weight.grad is not None:
                        weight.grad.add_(weight, alpha=self.l2)
            self.optimizer.step()
            if not isinstance(self.optimizer, Momentum):
                for weight, bound in self._weights():
                    if bound is not None:
                        max_norm_(weight, bound)
        for group in self.optimizer.param_groups:
            for parameter in group["params"]:
                parameter.grad = None

    def _weights(self) -> list[tuple[Tensor, float | None]]:
        groups = [group for group in self.optimizer.param_groups if group["weights"]]
        return [(weight, group["max_norm"]) for group in groups for weight in group["params"]]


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


def make_step(config: RunConfig, network: Network, examples: Examples) -> Step:
    """Only this package's own code is known never to wait for the GPU, as a graph demands."""
    graphed = (
        examples.x.is_cuda
        and config.trainer.fast
        and config.optimizer.target == "repro.optim.Momentum"
        and not config.origin.sources
    )
    return (GraphedStep if graphed else Step)(config, network, examples)
