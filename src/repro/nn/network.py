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
from repro.nn.model import Model, is_weight, own_weights


@dataclass(frozen=True)
class Layer:
    """How to make one module, and how it is trained.

    `make` is called with those of `in_features`, `in_channels`, `num_features` and `input_size`
    that it accepts and has not been given. The last layer gets the class count as `out_features`,
    and a whole model as `num_classes` too. Without `init`, the module keeps its own weights.
    """

    make: Callable[..., nn.Module]
    dropout: float = 0.0
    rescale: bool = True
    max_norm: float | None = None
    lr_scale: float = 1.0
    init: Callable[[Tensor], None] | None = None
    whole_model: bool = False  # then the module is wrapped in a `Model`


class LayerError(ValueError):
    """The layer at `index` cannot be built, or does not fit its input."""

    def __init__(self, index: int, reason: str) -> None:
        super().__init__(reason)
        self.index = index


class Network(nn.Sequential):
    """A classifier that returns logits.

    Its blocks are named `h0`, `h1`, ... and `y`, and each holds a `dropout` and a `layer`. A whole
    model is the one block `y`, and its layers go by the names that it gives them.
    """

    def __init__(self, layers: Sequence[Layer], input_shape: Sequence[int], classes: int) -> None:
        super().__init__()
        self.layers = list(layers)
        self.frozen_layers: list[str] = []
        self._frozen_norms: list[nn.Module] = []
        x = torch.zeros(1, *input_shape)
        for index, layer in enumerate(layers):
            last = index == len(layers) - 1
            try:
                block = _block(layer, x, classes if last else None)
                with torch.no_grad(), fast_paths(False):
                    x = block.eval()(x)
            except (TypeError, ValueError, RuntimeError, AssertionError, IndexError) as error:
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

    @property
    def whole_model(self) -> Model | None:
        layer = self[-1].layer
        return layer if isinstance(layer, Model) else None

    def freeze(self, count: int) -> None:
        """Freeze the first `count` layers. Their batch norm keeps its running averages too.

        A whole model's layers are those of `weights`, each with what runs before the next one.
        """
        if model := self.whole_model:
            names = list(model.layers())
            parts = [module for _, module in model.parts()]
            modules = parts[: model.order.index(names[count])] if count < len(names) else parts
        else:
            names = [name for name, _ in self.named_children()]
            modules = list(self[:count].modules())
        if count >= len(names):
            raise ValueError(
                f"the network has {len(names)} layers, so nothing would be left to train. "
                f"{len(names) - 1} trains only the output layer"
            )
        for module in modules:
            for parameter in module.parameters(recurse=False):
                parameter.requires_grad_(False)
        self.frozen_layers = [name or "model" for name in names[:count]]
        self._frozen_norms = [m for m in modules if getattr(m, "track_running_stats", False)]
        self.train(self.training)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for norm in self._frozen_norms:
            norm.eval()
        return self

    def sampling(self) -> Self:
        """Switch to evaluation mode with dropout left on, so each call samples sub-networks."""
        for block in self.eval():
            block.get_submodule("dropout").train()
        for module in self.modules() if self.whole_model else ():
            if type(module).__module__ == nn.Dropout.__module__:
                module.train()
        return self

    def weights(self) -> dict[str, list[nn.Parameter]]:
        """List the weights of each layer that has any. Biases and scales are left out."""
        if model := self.whole_model:
            return {name or "model": own_weights(m) for name, m in model.layers().items()}
        weights = {
            name: [p for key, p in block.named_parameters() if _is_weight(key, p)]
            for name, block in self.named_children()
        }
        return {name: found for name, found in weights.items() if found}

    def output_name(self) -> str:
        """The name of the module that has the last weights, as it is in the state dict."""
        if model := self.whole_model:
            return f"y.layer.model.{list(model.layers())[-1]}".rstrip(".")
        return list(self.weights())[-1]

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Group for an optimizer: each block's weights, with its max-norm limit, then the rest.

        Frozen parameters are left out, so that neither weight decay nor max-norm changes them.
        """
        groups = []
        for block, layer in zip(self, self.layers, strict=True):
            test = is_weight if layer.whole_model else _is_weight
            trained = [(name, p) for name, p in block.named_parameters() if self._trains(p)]
            for weights in (True, False):
                if params := [p for name, p in trained if test(name, p) == weights]:
                    groups.append(
                        {
                            "params": params,
                            "weights": weights,
                            "lr_scale": layer.lr_scale,
                            "max_norm": layer.max_norm if weights else None,
                        }
                    )
        return groups

    def _trains(self, parameter: nn.Parameter) -> bool:
        # Checkpoints number the optimizer's parameters. In older ones, that includes any which a
        # layer of the user's has frozen itself.
        return parameter.requires_grad or not (self.frozen_layers or self.whole_model)


def _block(layer: Layer, x: Tensor, classes: int | None) -> nn.Sequential:
    takes = inspect.signature(layer.make).parameters
    if "in_channels" in takes and x.dim() != 4:
        raise ValueError("a convolution cannot follow a dense layer")
    sizes = {
        "in_features": x[0].numel(),
        "in_channels": x.shape[1],
        "num_features": x.shape[1],
        "input_size": tuple(x.shape[2:]),
    }
    if classes:
        sizes |= {"out_features": classes} | ({"num_classes": classes} if layer.whole_model else {})
    given = getattr(layer.make, "keywords", {})
    module = layer.make(**{k: v for k, v in sizes.items() if k in takes and k not in given})
    if not isinstance(module, nn.Module):
        raise TypeError(f"it must return a torch.nn.Module, not {type(module).__name__}")
    flattens = "in_features" in takes and x.dim() > 2
    if layer.whole_model and classes:
        module = Model(module, x.flatten(1) if flattens else x, classes)
    if layer.init is not None:
        with torch.no_grad():
            for name, p in module.named_parameters():
                if (is_weight if layer.whole_model else _is_weight)(name, p):
                    layer.init(p)
                elif name.endswith("bias"):
                    p.zero_()

    parts: OrderedDict[str, nn.Module] = OrderedDict()
    if flattens:
        parts["flatten"] = nn.Flatten()
    parts["dropout"] = Dropout(layer.dropout, layer.rescale)
    parts["layer"] = module
    return nn.Sequential(parts)


def _is_weight(name: str, parameter: Tensor) -> bool:
    return parameter.dim() > 1 and not name.endswith("bias")  # an untied bias has three axes
