"""Builds the network and the preprocessing that a config describes."""

import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import nn

from repro.config.run import RunConfig
from repro.config.schema import flatten
from repro.errors import UserError
from repro.nn.network import Layer, LayerError, Network
from repro.runs.identity import seed_for
from repro.targets import bind, build, resolve


def build_network(
    config: RunConfig, shape: Sequence[int], classes: int, initialise: bool = True
) -> Network:
    """Build the network on the CPU. Its initial weights are drawn from the config's seed."""
    layers = []
    for index, layer in enumerate(config.architecture.expand(config.init.spec())):
        assert layer.init is not None
        layers.append(
            Layer(
                make=_bind_module(f"architecture.layers.{index}", layer.spec()),
                dropout=layer.dropout,
                rescale=layer.rescale,
                max_norm=layer.max_norm,
                lr_scale=layer.lr_scale,
                init=_bind_init(layer.init) if initialise else None,
            )
        )
    try:
        with torch.random.fork_rng(devices=[]):  # this leaves the caller's generator as it was
            torch.default_generator.manual_seed(seed_for(config.seed, "initial weights"))
            return Network(layers, shape, classes)
    except LayerError as error:
        raise UserError(
            f"architecture.layers.{error.index} fails {error}. The images are "
            f"{' x '.join(map(str, shape))}: change that layer, or choose another architecture."
        ) from error


def build_preprocessing(config: RunConfig, shape: Sequence[int]) -> nn.Sequential:
    steps = []
    for index, step in enumerate(config.preprocess.steps):
        key, spec = f"preprocess.steps.{index}", step.spec()
        if "in_features" in inspect.signature(_bind_module(key, spec)).parameters:
            spec["in_features"] = math.prod(shape)
        steps.append(build(key, spec))
    return nn.Sequential(*steps)


def _bind_module(key: str, spec: dict[str, Any]) -> Callable[..., nn.Module]:
    """Return a constructor for the module that `spec` describes.

    Every target must be a module class, so that loading someone else's run cannot call an
    arbitrary function.
    """
    for inner, target in flatten(spec, key).items():
        if inner.endswith("._target_"):
            found = resolve(inner.removesuffix("._target_"), target)
            if not (inspect.isclass(found) and issubclass(found, nn.Module)):
                raise UserError(f"{inner}: {target} must be a subclass of torch.nn.Module.")
    return bind(key, spec)


def _bind_init(spec: dict[str, Any]) -> Callable[[torch.Tensor], None]:
    bind("init", spec)  # checks the keys, whether or not the layer has weights
    return lambda weight: build("init", spec, weight)
