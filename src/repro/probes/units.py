"""Inspect a trained network's units: their outputs, their filters and their unused pieces."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from repro.nn import Maxout, MaxoutConv2d
from repro.nn.network import Network
from repro.probes.probe import Data, Probe, Values, hidden_outputs, require_counts

NEAR_ZERO = 0.01  # standard deviations


@dataclass(frozen=True)
class Activations(Probe):
    """Take a histogram of all hidden layers' outputs, on the first training examples."""

    examples: int = 100
    bins: int = 100
    low: float = -4
    high: float = 6

    def __post_init__(self) -> None:
        require_counts(self, "examples", "bins")
        if self.low >= self.high:
            raise ValueError("low must be under high")

    def measure(self, network: Network, data: Data) -> Values:
        outputs = hidden_outputs(network, data.train.first(self.examples)[0]).values()
        h = torch.cat([output.flatten() for output in outputs]).cpu()
        counts, edges = torch.histogram(h, self.bins, range=(self.low, self.high))
        return {
            "count": len(h),
            "mean": h.mean().item(),
            "median": h.median().item(),
            "deviation": h.std().item(),
            "negative": (h < 0).float().mean().item(),
            "near_zero": (h.abs() <= NEAR_ZERO * h.std()).float().mean().item(),
            "value": ((edges[1:] + edges[:-1]) / 2).tolist(),
            "density": (counts / len(h) / edges.diff()).tolist(),
        }


@dataclass(frozen=True)
class Filters(Probe):
    """Record the weights of the first layer's first units, as a picture for each piece."""

    units: int = 5

    def __post_init__(self) -> None:
        require_counts(self, "units")

    def measure(self, network: Network, data: Data) -> Values:
        model = network.whole_model
        layer = next(iter(model.layers().values())) if model else network[0].get_submodule("layer")
        weight = layer.get_parameter("weight").cpu()  # MPS has no float64
        if weight.dim() == 2:
            weight = weight.unflatten(1, data.train.first(1)[0].shape[1:])
        tiles = weight.unflatten(0, (-1, getattr(layer, "pieces", 1)))[: self.units]
        values: Values = {"tiles": tiles.double().round(decimals=5).tolist()}
        # Neighbouring weights have a correlation of 0 in noise, and nearly 1 in pen strokes.
        neighbours = torch.stack([weight[..., 1:].flatten(), weight[..., :-1].flatten()])
        return values | {"smoothness": neighbours.corrcoef()[0, 1].item()}


@dataclass(frozen=True)
class UnusedFilters(Probe):
    """Count the pieces that are never their unit's maximum. For rectifiers, the 0 competes too."""

    examples: int = 40_000

    def __post_init__(self) -> None:
        require_counts(self, "examples")

    def measure(self, network: Network, data: Data) -> Values:
        used: dict[str, Tensor] = {}

        def record(name: str, layer: Maxout | MaxoutConv2d, inputs: tuple[Tensor]) -> None:
            used[name] = _winners(layer, inputs[0]) | used.get(name, False)

        model = network.whole_model
        blocks = {name: block.get_submodule("layer") for name, block in network.named_children()}
        with ExitStack() as hooks:
            for name, layer in (model.layers() if model else blocks).items():
                if isinstance(layer, Maxout | MaxoutConv2d) and layer.gate is None:
                    hooks.enter_context(layer.register_forward_pre_hook(partial(record, name)))
            for x, _ in data.train.batches(self.examples):
                network(x)
        if not used:
            raise ValueError("the network has no maxout layer")
        unused = {name: ~pieces.flatten() for name, pieces in used.items()}
        every = torch.cat(list(unused.values()))
        shares = {name: pieces.float().mean().item() for name, pieces in unused.items()}
        return shares | {"all": every.float().mean().item(), "count": int(every.sum())}


def _winners(layer: Maxout | MaxoutConv2d, x: Tensor) -> Tensor:
    """Return a (units, pieces) mask of the pieces that win for some example and position."""
    z = layer.affine(x)  # (batch, units, pieces, ...)
    top = z.amax(2, keepdim=True)
    wins = z == (top.relu() if layer.min_zero else top)
    return wins.any(dim=(0, *range(3, z.dim())))
