"""The objects that a config describes."""

import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import nn

from repro.errors import UserError
from repro.nn.network import Layer, LayerError, Network
from repro.probes import Probe, Watcher
from repro.runs.config import RunConfig
from repro.runs.folder import Row
from repro.runs.schema import flatten
from repro.targets import bind, build, resolve
from repro.training.randomness import seed_for

Rates = Callable[[int, int], tuple[float, float | None]]  # epoch, update -> rate, momentum


def build_network(
    config: RunConfig, shape: Sequence[int], classes: int, initialise: bool = True
) -> Network:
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
        with torch.random.fork_rng(devices=[]):  # the caller's random numbers go on undisturbed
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


def build_augmentation(config: RunConfig) -> nn.Module | None:
    return build("augment", config.augment.spec()) if config.augment else None


def build_optimizer(config: RunConfig, network: Network) -> torch.optim.Optimizer:
    for key in {"max_norm", "lr_scale"} & config.optimizer.spec().keys():
        raise UserError(f"optimizer.{key}: each layer has its own: architecture.layers.N.{key}.")
    optimizer = build("optimizer", config.optimizer.spec(), network.parameter_groups())
    if not isinstance(optimizer, torch.optim.Optimizer):
        raise UserError(f"optimizer._target_: {config.optimizer.target} is not an optimizer.")
    return optimizer


def build_probe(config: RunConfig, name: str) -> Probe | Watcher:
    probe = build(f"probes.{name}", config.probes[name].spec())
    if not isinstance(probe, Probe | Watcher):
        raise UserError(f"probes.{name}._target_: must be a repro.probes.Probe or Watcher.")
    return probe


def build_rates(config: RunConfig, rows: Sequence[Row] = ()) -> Rates:
    """The momentum is None for an optimizer that has none. `rows` may grow as training goes on."""
    schedule = _build_schedule(config, rows)
    lr, momentum = config.optimizer.lr, config.optimizer.spec().get("momentum")
    ramp = None
    if config.optimizer.ramp is not None:
        if momentum is None:
            raise UserError("optimizer.ramp: there is no optimizer.momentum to start it from.")
        spec = {"_target_": "repro.optim.MomentumRamp"} | config.optimizer.ramp
        ramp = build("optimizer.ramp", spec)

    def rates(epoch: int, update: int) -> tuple[float, float | None]:
        return schedule(lr, epoch, update), ramp(momentum, epoch, update) if ramp else momentum

    return rates


def _build_schedule(config: RunConfig, rows: Sequence[Row]) -> Callable[[float, int, int], float]:
    """A schedule is given the run's `epochs`, and when called its `losses`, if it takes them."""
    spec, protocol = config.schedule.spec(), config.protocol
    limits = config.trainer.max_epochs, protocol.epochs if protocol.kind == "full" else None
    if any(limits) and "epochs" in inspect.signature(bind("schedule", spec)).parameters:
        spec.setdefault("epochs", min(filter(None, limits)))
    schedule: Callable[..., float] = build("schedule", spec)
    if "losses" not in inspect.signature(schedule).parameters:
        return schedule

    # Only the first phase's, so that nothing is chosen by validation examples once trained on.
    phase, key = ("full", "train/loss") if protocol.kind == "full" else ("holdout", "valid/loss")
    return lambda *position: schedule(*position, [r[key] for r in rows if r["phase"] == phase])


def _bind_module(key: str, spec: dict[str, Any]) -> Callable[..., nn.Module]:
    """Only modules are made, so that opening someone's run calls no function of their choice."""
    for inner, target in flatten(spec, key).items():
        if inner.endswith("._target_"):
            found = resolve(inner.removesuffix("._target_"), target)
            if not (inspect.isclass(found) and issubclass(found, nn.Module)):
                raise UserError(f"{inner}: {target} must be a subclass of torch.nn.Module.")
    return bind(key, spec)


def _bind_init(spec: dict[str, Any]) -> Callable[[torch.Tensor], None]:
    bind("init", spec)  # checks the keys, whether or not the layer has weights
    return lambda weight: build("init", spec, weight)
