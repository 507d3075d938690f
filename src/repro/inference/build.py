"""Builds the network and the preprocessing that a config describes."""

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn

from repro.config.architecture import FROM_RUN, KEEP
from repro.config.run import RunConfig
from repro.config.schema import flatten
from repro.errors import UserError, describe
from repro.inference import initial_weights
from repro.nn.network import Layer, LayerError, Network
from repro.runs.identity import seed_for
from repro.runs.own_code import is_own_module
from repro.targets import bind, build, resolve

# torchvision builds these differently when it is given pretrained weights.
_SHAPED_BY_WEIGHTS = "googlenet", "inception", "maxvit", "vit_"


def build_network(
    config: RunConfig, shape: Sequence[int], classes: int, initialise: bool = True
) -> Network:
    """Build the network on the CPU. Its initial weights are drawn from the config's seed.

    With `init=from_run` they are another run's. Without `initialise`, the caller will load some.
    """
    architecture, from_run = config.architecture, config.init.target == FROM_RUN
    layers = []
    for index, layer in enumerate(architecture.expand(config.init.spec())):
        assert layer.init is not None
        if architecture.model:
            make = _bind_model(architecture.model.spec(), classes, initialise and not from_run)
        else:
            make = _bind_module(f"architecture.layers.{index}", layer.spec(), functions=True)
        init = _bind_init(config.init.spec() if from_run else layer.init) if initialise else None
        layers.append(
            Layer(
                make=make,
                dropout=layer.dropout,
                rescale=layer.rescale,
                max_norm=layer.max_norm,
                lr_scale=layer.lr_scale,
                init=None if from_run or layer.init.get("_target_") == KEEP else init,
                whole_model=bool(architecture.model),
            )
        )
    with torch.random.fork_rng(devices=[]):  # this leaves the caller's generator as it was
        torch.default_generator.manual_seed(seed_for(config.seed, "initial weights"))
        try:
            network = Network(layers, shape, classes)
        except LayerError as error:
            key, part = f"layers.{error.index}", "layer"
            if architecture.model:
                key, part = "model", "model's arguments"
            raise UserError(
                f"architecture.{key} fails {error}. The images are "
                f"{' x '.join(map(str, shape))}: change that {part}, or choose another "
                "architecture."
            ) from error
        if initialise and from_run:
            initial_weights.load_into(network, config, tuple(shape), classes)
    if initialise and architecture.freeze:
        try:
            network.freeze(architecture.freeze)
        except ValueError as error:
            raise UserError(f"architecture.freeze: {error}.") from error
    return network


def build_preprocessing(config: RunConfig, shape: Sequence[int]) -> nn.Sequential:
    steps = []
    for index, step in enumerate(config.preprocess.steps):
        key, spec = f"preprocess.steps.{index}", step.spec()
        if "in_features" in inspect.signature(_bind_module(key, spec)).parameters:
            spec["in_features"] = math.prod(shape)
        steps.append(build(key, spec))
    return nn.Sequential(*steps)


def _bind_model(spec: dict[str, Any], classes: int, pretrained: bool) -> Callable[..., nn.Module]:
    """Return a whole model's constructor. Without `pretrained`, torchvision downloads nothing."""
    make = _bind_module("architecture.model", spec, functions=True)
    if not _is_torchvision_model(make.func):
        return make
    if (weights := spec.get("weights")) is None:  # its signature hides this in **kwargs
        return functools.partial(make, num_classes=spec.get("num_classes", classes))
    from torchvision.models import get_model_weights  # which is slow to import

    options = get_model_weights(make.func).__members__
    if weights not in list(options):
        raise UserError(
            f"architecture.model.weights: there are none called '{weights}'. "
            f"Choose from: {', '.join(options)}."
        )
    if not pretrained and not make.func.__name__.startswith(_SHAPED_BY_WEIGHTS):
        return functools.partial(make, weights=None)

    def download() -> nn.Module:
        try:
            return make()
        except OSError as error:
            url = options[weights].url
            raise UserError(
                f"architecture.model.weights: cannot get {url} ({describe(error)}). Download it "
                f"into {Path(torch.hub.get_dir(), 'checkpoints')}."
            ) from error

    return download


def _bind_module(
    key: str, spec: dict[str, Any], functions: bool = False
) -> functools.partial[nn.Module]:
    """Return a constructor for the module that `spec` describes.

    Every target must be a module class, so that loading someone else's run cannot call an
    arbitrary function. With `functions`, the outermost may also be one of torchvision's models or
    a function in the user's own files.
    """
    for inner, target in flatten(spec, key).items():
        if not inner.endswith("._target_"):
            continue
        found = resolve(inner.removesuffix("._target_"), target)
        if inspect.isclass(found) and issubclass(found, nn.Module):
            continue
        if not functions or inner != f"{key}._target_":
            raise UserError(f"{inner}: {target} must be a subclass of torch.nn.Module.")
        is_own = inspect.isfunction(found) and is_own_module(found.__module__)
        if not (is_own or _is_torchvision_model(found)):
            raise UserError(
                f"{inner}: {target} must be a subclass of torch.nn.Module, a model of "
                "torchvision.models, or a function in a file of your own. To use another "
                "library's function, call it from one of yours."
            )
    return bind(key, spec)


def _is_torchvision_model(found: Any) -> bool:
    if not (inspect.isfunction(found) and found.__module__.startswith("torchvision.models.")):
        return False
    from torchvision.models import get_model_builder, list_models  # which is slow to import

    return found in map(get_model_builder, list_models())


def _bind_init(spec: dict[str, Any]) -> Callable[[torch.Tensor], None]:
    bind("init", spec)  # checks the keys, whether or not the layer has weights
    return lambda weight: build("init", spec, weight)
