"""The exponential moving average (EMA) of a network's weights, for `trainer.ema`."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn


class WeightAverage:
    """Averages the trainable parameters, and batch normalisation's running statistics with them.

    The weights of k updates ago count `decay ** k` times as much as the latest. The shares are
    scaled to sum to 1, as in Adam's bias correction, so the initial weights have none.
    """

    def __init__(self, network: nn.Module, decay: float) -> None:
        self.network, self.decay = network, decay
        self.updates = 0
        self.averages = {name: t.detach().clone() for name, t in self._tensors().items()}

    def _tensors(self) -> dict[str, Tensor]:
        tensors: dict[str, Tensor] = {
            name: p for name, p in self.network.named_parameters() if p.requires_grad
        }
        buffers = self.network.named_buffers()
        return tensors | {n: b for n, b in buffers if n.endswith(("running_mean", "running_var"))}

    def update(self) -> None:
        """Add the network's current weights to the average."""
        self.updates += 1
        share = (1 - self.decay) / (1 - self.decay**self.updates)
        move = get_ema_multi_avg_fn(1 - share)
        move(list(self.averages.values()), list(self._tensors().values()), None)

    def __call__(self, x: Tensor) -> Tensor:
        """Apply the network with the averaged weights in place of its own."""
        logits: Tensor = torch.func.functional_call(self.network, self.averages, (x,))
        return logits

    def weights(self) -> dict[str, Tensor]:
        """Return a CPU copy of the network's state dict, with the averages in their places."""
        # Tensors are matched by identity, because a shared weight has several names.
        averages = {id(tensor): self.averages[name] for name, tensor in self._tensors().items()}
        return {
            name: averages.get(id(tensor), tensor)
            .detach()
            .to("cpu", memory_format=torch.contiguous_format, copy=True)
            for name, tensor in self.network.state_dict(keep_vars=True).items()
        }

    def state_dict(self) -> dict[str, Any]:
        return {"updates": self.updates, "weights": self.averages}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        self.updates = saved["updates"]
        for name, average in self.averages.items():
            average.copy_(saved["weights"][name])
