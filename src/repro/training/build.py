"""Builds what only training needs: augmentation, loss, optimizer, schedules and probes."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from repro.config.run import RunConfig
from repro.errors import UserError
from repro.nn.losses import CrossEntropy
from repro.nn.network import Network
from repro.probes import Probe, Watcher
from repro.runs.folder import Row
from repro.targets import bind, build, resolve

# From the epoch and the update's number to the learning rate and the momentum.
Schedule = Callable[[int, int], tuple[float, float | None]]


def build_augmentation(config: RunConfig) -> nn.Module | None:
    if config.augment is None:
        return None
    spec = config.augment.spec()
    if spec["_target_"].startswith("repro.") and {"pad", "alpha"} <= spec.keys():
        # Hydra merges the keys of augment=[window_flip,mixup], and keeps only the last `_target_`.
        raise UserError("augment: to combine the two, give augment=window_flip_mixup.")
    augment: nn.Module = build("augment", spec)
    return augment


def build_loss(config: RunConfig) -> Callable[[Network, Tensor, Tensor], Any]:
    """Build the loss: a function of the network and the batch, or an instance of a class."""
    if config.loss is None:
        return CrossEntropy()
    spec = config.loss.spec()
    is_class = inspect.isclass(resolve("loss", config.loss.target))
    loss: Callable[..., Any] = build("loss", spec) if is_class else bind("loss", spec)
    try:
        inspect.signature(loss.forward if isinstance(loss, nn.Module) else loss).bind(*"nxy")
    except TypeError as error:
        raise UserError(
            f"loss._target_: {config.loss.target} cannot be called as loss(network, x, y) "
            f"({error}). A loss applies the network to x itself, and returns the mean loss."
        ) from error
    return loss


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
    lr_spec = config.schedule.spec()
    warmup = _take_warmup(lr_spec)
    lr_schedule = _build_lr_schedule(config, lr_spec, history)
    lr, momentum = config.optimizer.lr, config.optimizer.spec().get("momentum")
    ramp = None
    if config.optimizer.ramp is not None:
        if momentum is None:
            raise UserError("optimizer.ramp: there is no optimizer.momentum to start it from.")
        spec = {"_target_": "repro.optim.MomentumRamp"} | config.optimizer.ramp
        ramp = build("optimizer.ramp", spec)

    def schedule(epoch: int, update: int) -> tuple[float, float | None]:
        current_lr = lr_schedule(lr, epoch, update)
        if update < warmup:
            current_lr *= (update + 1) / warmup
        return current_lr, ramp(momentum, epoch, update) if ramp else momentum

    return schedule


def _take_warmup(spec: dict[str, Any]) -> int:
    """Remove and return the updates of warm-up, unless the schedule takes that key itself."""
    takes = inspect.signature(resolve("schedule", spec["_target_"])).parameters
    if "warmup" in takes or any(p.kind is p.VAR_KEYWORD for p in takes.values()):
        return 0
    warmup = spec.pop("warmup", 0)
    if type(warmup) is not int or warmup < 0:
        raise UserError(f"schedule.warmup: must be a whole number of updates, not {warmup!r}.")
    return warmup


def _build_lr_schedule(
    config: RunConfig, spec: dict[str, Any], history: Sequence[Row]
) -> Callable[[float, int, int], float]:
    """Build the learning rate schedule.

    If its constructor takes `epochs`, it gets the length of the run. If its call takes `losses`,
    it gets the loss of each epoch so far.
    """
    protocol = config.protocol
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
