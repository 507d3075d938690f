"""Fits a whole model, such as a ResNet from torchvision, to a data set's images and classes."""

import functools
from collections.abc import Iterator
from contextlib import ExitStack

import torch
from torch import Tensor, nn

from repro.kernels import fast_paths


class Model(nn.Module):
    """Wraps a module, so that it maps batches like `x` to class logits.

    If the module gives another number of logits, its last `nn.Linear` is replaced. Grey images are
    repeated over three channels if it has a convolution for three, and none for one.
    """

    def __init__(self, model: nn.Module, x: Tensor, classes: int) -> None:
        super().__init__()
        self.model = model
        channels = {getattr(module, "in_channels", None) for module in model.modules()}
        is_grey = x.dim() == 4 and x.shape[1] == 1
        self.repeats_grey = is_grey and 3 in channels and 1 not in channels

        self.order, logits = self._trace(x)  # the names of its modules, in the order that they run
        name, last = [("", None), *self.layers().items()][-1]
        if logits.shape[1:] != (classes,) and name and isinstance(last, nn.Linear):
            output = nn.Linear(last.in_features, classes, bias=last.bias is not None)
            self.model.set_submodule(name, output)

    def forward(self, x: Tensor) -> Tensor:
        output = self.model(x.expand(-1, 3, -1, -1) if self.repeats_grey else x)
        logits: Tensor = getattr(output, "logits", output)  # some models return several outputs
        return logits

    def parts(self) -> Iterator[tuple[str, nn.Module]]:
        """Yield each of the model's modules with its name, in the order in which they run."""
        return ((name, self.model.get_submodule(name)) for name in self.order)

    def layers(self) -> dict[str, nn.Module]:
        """The modules that have weights of their own, by name, in the order in which they run."""
        return {name: module for name, module in self.parts() if own_weights(module)}

    def activations(self, x: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """Return the logits, and the output of each hidden layer after its activation module.

        A layer is left out if it has no such module, and is not a maxout layer.
        """
        layers, found, latest = self.layers(), dict[str, Tensor](), ""

        def record(name: str, module: nn.Module, _: object, output: object) -> None:
            nonlocal latest
            latest = name if name in layers else latest
            if latest and isinstance(output, Tensor) and _is_activation(module):
                found.setdefault(latest, output.detach().clone())  # it may be changed in place

        with ExitStack() as hooks:
            for name, module in self.parts():
                hooks.enter_context(module.register_forward_hook(functools.partial(record, name)))
            logits = self(x)
        found.pop(next(reversed(layers), ""), None)
        return logits, found

    @torch.no_grad()
    def _trace(self, x: Tensor) -> tuple[list[str], Tensor]:
        """Run the model once. Return its modules' names in the order of their calls, and logits."""
        modules, called = dict(self.model.named_modules()), list[nn.Module]()
        with ExitStack() as hooks, fast_paths(False):
            for module in modules.values():
                hooks.enter_context(module.register_forward_pre_hook(lambda m, _: called.append(m)))
            logits = self.eval()(x)
        if not isinstance(logits, Tensor):
            raise TypeError(f"its output must be a tensor of logits, not {type(logits).__name__}")
        # A module that is never called, as inside attention, follows the one defined before it.
        positions, position = {}, 0
        for name, module in modules.items():
            positions[name] = position = called.index(module) if module in called else position
        return sorted(modules, key=positions.__getitem__), logits


def own_weights(module: nn.Module) -> list[nn.Parameter]:
    """List a module's weight matrices and filters, without those of its children."""
    return [p for name, p in module.named_parameters(recurse=False) if is_weight(name, p)]


def is_weight(name: str, parameter: Tensor) -> bool:
    """Whether a model's parameter is a weight, and not a bias, a scale or a position embedding."""
    name = name.rpartition(".")[2]
    if "weight" in name:
        return parameter.dim() > 1
    return parameter.dim() == 2 and "bias" not in name


def _is_activation(module: nn.Module) -> bool:
    from_torch = type(module).__module__ == nn.ReLU.__module__
    return hasattr(module, "pieces") or (from_torch and not own_weights(module))
