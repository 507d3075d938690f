"""A classifier from a list of layers, with sizes taken from the data."""

import inspect
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor, nn

from repro.kernels import fast_paths
from repro.nn.dropout import Dropout


@dataclass(frozen=True)
class Layer:
    """How to make one module, and how it is trained.

    `make` is called with those of `in_features`, `in_channels`, `num_features` and `input_size`
    that it accepts and has not been given. The last layer gets the class count as `out_features`.
    """

    make: Callable[..., nn.Module]
    dropout: float = 0.0
    rescale: bool = True
    max_norm: float | None = None
    lr_scale: float = 1.0
    init: Callable[[Tensor], None] | None = None


class LayerError(ValueError):
    """The layer at `index` cannot be built, or does not fit its input."""

    def __init__(self, index: int, reason: str) -> None:
        super().__init__(reason)
        self.index = index


class Network(nn.Sequential):
    """A classifier that returns logits.

    Its blocks are named `h0`, `h1`, ... and `y`, and each holds a `dropout` and a `layer`.
    """

    def __init__(self, layers: Sequence[Layer], input_shape: Sequence[int], classes: int) -> None:
        super().__init__()
        self.layers = list(layers)
        x = torch.zeros(1, *input_shape)
        for index, layer in enumerate(layers):
            last = index == len(layers) - 1
            try:
                block = _block(layer, x, {"out_features": classes} if last else {})
                with torch.no_grad(), fast_paths(False):
                    x = block.eval()(x)
            except (TypeError, ValueError, RuntimeError) as error:
                shape = " x ".join(map(str, x.shape[1:]))
                raise LayerError(index, f"on its input of {shape}: {error}") from error
            self.add_module("y" if last else f"h{index}", block.train())
        if x.shape != (1, classes):
            reason = f"it gives {tuple(x.shape[1:])} values, but the data has {classes} classes"
            raise LayerError(len(layers) - 1, reason)

    def __getitem__(self, index: slice | int) -> Any:
        """Return one block, or a slice of them as an `nn.Sequential` that shares their weights."""
        if isinstance(index, slice):
            return nn.Sequential(OrderedDict(list(self.named_children())[index]))
        return super().__getitem__(index)

    def sampling(self) -> Self:
        """Switch to evaluation mode with dropout left on, so each call samples sub-networks."""
        for block in self.eval():
            block.get_submodule("dropout").train()
        return self

    def weights(self) -> dict[str, list[nn.Parameter]]:
        """List the weights of each block that has any. Biases and scales are left out."""
        weights = {
            name: [p for key, p in block.named_parameters() if _is_weight(key, p)]
            for name, block in self.named_children()
        }
        return {name: found for name, found in weights.items() if found}

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Group for an optimizer: each layer's weights, with its max-norm limit, then the rest."""
        groups = []
        for block, layer in zip(self, self.layers, strict=True):
            for weights in (True, False):
                params = [
                    p for name, p in block.named_parameters() if _is_weight(name, p) == weights
                ]
                if params:
                    groups.append(
                        {
                            "params": params,
                            "weights": weights,
                            "lr_scale": layer.lr_scale,
                            "max_norm": layer.max_norm if weights else None,
                        }
                    )
        return groups


def _block(layer: Layer, x: Tensor, sizes: dict[str, Any]) -> nn.Sequential:
    takes = inspect.signature(layer.make).parameters
    if "in_channels" in takes and x.dim() != 4:
        raise ValueError("a convolution cannot follow a dense layer")
    sizes = sizes | {
        "in_features": x[0].numel(),
        "in_channels": x.shape[1],
        "num_features": x.shape[1],
        "input_size": tuple(x.shape[2:]),
    }
    given = getattr(layer.make, "keywords", {})
    module = layer.make(**{k: v for k, v in sizes.items() if k in takes and k not in given})
    if layer.init is not None:
        with torch.no_grad():
            for name, p in module.named_parameters():
                if _is_weight(name, p):
                    layer.init(p)
                elif name.endswith("bias"):
                    p.zero_()

    parts: OrderedDict[str, nn.Module] = OrderedDict()
    if "in_features" in takes and x.dim() > 2:
        parts["flatten"] = nn.Flatten()
    parts["dropout"] = Dropout(layer.dropout, layer.rescale)
    parts["layer"] = module
    return nn.Sequential(parts)


def _is_weight(name: str, parameter: Tensor) -> bool:
    return parameter.dim() > 1 and not name.endswith("bias")  # an untied bias has three axes
