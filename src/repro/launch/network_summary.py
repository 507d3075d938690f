"""Describes the network that a config builds, layer by layer, for `repro train --summary`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from repro.config.run import RunConfig
from repro.inference.build import build_network
from repro.nn import fast_paths
from repro.training.preparation import load_images, resolve_config


@dataclass(frozen=True)
class LayerSummary:
    name: str  # a block's name, followed by the module's if the block's layer only holds others
    module: str  # its class and settings
    shape: tuple[int, ...] | None  # of its output for one example; None if that is not one tensor
    parameters: int
    frozen: int  # those of the parameters that are not trained
    dropout: float  # on its input
    max_norm: float | None


@dataclass(frozen=True)
class NetworkSummary:
    input_shape: tuple[int, ...]
    layers: list[LayerSummary]
    parameters: int
    frozen: int


def summarise_network(config: RunConfig) -> NetworkSummary:
    """Build the network for the config's data, and pass one example through it."""
    config = resolve_config(config)
    images = load_images(config)
    network = build_network(config, images.shape, len(images.classes)).eval()
    shapes: dict[nn.Module, tuple[int, ...]] = {}

    def record(module: nn.Module, _: Any, output: Any) -> None:
        if isinstance(output, Tensor):
            shapes.setdefault(module, tuple(output.shape[1:]))

    for module in network.modules():
        module.register_forward_hook(record)
    with torch.no_grad(), fast_paths(False):
        network(torch.zeros(1, *images.shape))

    layers = []
    for (name, block), layer in zip(network.named_children(), network.layers, strict=True):
        for index, (path, part) in enumerate(_parts(name, block.get_submodule("layer"))):
            total, frozen = _count(part)
            dropout = 0 if index else layer.dropout
            has_weights = any(p.dim() > 1 and p.requires_grad for p in part.parameters())
            max_norm = layer.max_norm if has_weights else None
            row = path, _describe(part), shapes.get(part), total, frozen, dropout, max_norm
            layers.append(LayerSummary(*row))
    return NetworkSummary(tuple(images.shape), layers, *_count(network))


def _parts(name: str, layer: nn.Module) -> Iterator[tuple[str, nn.Module]]:
    """Yield a layer, or the modules that it only holds together, as a whole model does."""
    inner, children = layer, dict(layer.named_children())
    while len(children) == 1 and not list(inner.parameters(recurse=False)):  # a wrapper
        (inner,) = children.values()
        children = dict(inner.named_children())
    if len(children) > 1 and not list(inner.parameters(recurse=False)):
        yield from ((f"{name}.{key}", child) for key, child in children.items())
    else:
        yield name, layer


def _describe(module: nn.Module) -> str:
    inner = [type(child).__name__ for child in module.children()]
    more = ["..."] if len(inner) > 4 else []
    settings = filter(None, [" ".join(module.extra_repr().split()), *inner[:4], *more])
    return f"{type(module).__name__}({', '.join(settings)})"


def _count(module: nn.Module) -> tuple[int, int]:
    """Count a module's parameters: all of them, and the frozen ones."""
    sizes = [(p.numel(), p.requires_grad) for p in module.parameters()]
    return sum(size for size, _ in sizes), sum(size for size, trained in sizes if not trained)
