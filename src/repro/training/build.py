"""Builds what only training needs: augmentation, the optimizer, its schedules and the probes."""

import inspect
from collections.abc import Callable, Sequence

import torch
from torch import nn

from repro.config.run import RunConfig
from repro.errors import UserError
from repro.nn.network import Network
from repro.probes import Probe, Watcher
from repro.runs.folder import Row
from repro.targets import bind, build

# From the epoch and the update's number to the learning rate and the momentum.
Schedule = Callable[[int, int], tuple[float, float | None]]


def build_augmentation(config: RunConfig) -> nn.Module | None:
    return build("augment", config.augment.spec()) if config.augment else None


def build_optimizer(config: RunConfig, network: Network) -> torch.optim.Optimizer:
    for key in {"max_norm", "lr_scale"} & config.optimizer.spec().keys():
        raise UserError(
            f"optimizer.{key}: set this for each layer, as architecture.layers.N.{key}."
        )
    optimizer = build("optimizer", config.optimizer.spec(), network.parameter_groups())
    if not isinstance(optimizer, torch.optim.Optimizer):
        raise UserError(f"optimizer._target_: {config.optimizer.target} is not an optimizer.")
    return optimizer


def build_probe(config: RunConfig, name: str) -> Probe | Watcher:
    probe = build(f"probes.{name}", config.probes[name].spec())
    if not isinstance(probe, Probe | Watcher):
        raise UserError(f"probes.{name}._target_: must be a repro.probes.Probe or Watcher.")
    return probe


def build_schedule(config: RunConfig, history: Sequence[Row] = ()) -> Schedule:
    """Build the schedule of the learning rate and the momentum.

    The momentum is None for an optimizer that has none. `history` may grow as training goes on.
    """
    lr_schedule = _build_lr_schedule(config, history)
    lr, momentum = config.optimizer.lr, config.optimizer.spec().get("momentum")
    ramp = None
    if config.optimizer.ramp is not None:
        if momentum is None:
            raise UserError("optimizer.ramp: there is no optimizer.momentum to start it from.")
        spec = {"_target_": "repro.optim.MomentumRamp"} | config.optimizer.ramp
        ramp = build("optimizer.ramp", spec)

    def schedule(epoch: int, update: int) -> tuple[float, float | None]:
        current_lr = lr_schedule(lr, epoch, update)
        return current_lr, ramp(momentum, epoch, update) if ramp else momentum

    return schedule


def _build_lr_schedule(
    config: RunConfig, history: Sequence[Row]
) -> Callable[[float, int, int], float]:
    """Build the learning rate schedule.

    If its constructor takes `epochs`, it gets the length of the run. If its call takes `losses`,
    it gets the loss of each epoch so far.
    """
    spec, protocol = config.schedule.spec(), config.protocol
    limits = config.trainer.max_epochs, protocol.epochs if protocol.kind == "full" else None
    if any(limits) and "epochs" in inspect.signature(bind("schedule", spec)).parameters:
        spec.setdefault("epochs", min(filter(None, limits)))
    schedule: Callable[..., float] = build("schedule", spec)
    if "losses" not in inspect.signature(schedule).parameters:
        return schedule

    # Only the first phase's losses count, because a second may train on the validation examples.
    phase, key = ("full", "train/loss") if protocol.kind == "full" else ("holdout", "valid/loss")
    losses: list[float] = []
    rows_read = 0

    def with_losses(initial: float, epoch: int, update: int) -> float:
        nonlocal rows_read
        losses.extend(row[key] for row in history[rows_read:] if row["phase"] == phase)
        rows_read = len(history)
        return schedule(initial, epoch, update, losses.copy())

    return with_losses
