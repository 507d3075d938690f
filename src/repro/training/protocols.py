"""Turns a protocol into one or two phases, each with its examples, schedule and stopping rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from repro.config.run import RunConfig
from repro.runs.folder import Row
from repro.training.build import Schedule, build_schedule
from repro.training.preparation import TrainingData

Outcome = dict[str, Any]  # how a phase ended, as result.json holds it


@dataclass(frozen=True)
class Phase:
    """A stretch of training on one set of examples, with one optimizer."""

    name: str
    train: Tensor  # the indices of the examples to train on
    schedule: Schedule
    limit: int | None  # the most epochs
    patience: int | None = None  # early stopping: end after so many epochs without a better error
    match: str | None = None  # end when this loss on the former validation set reaches its target
    fresh: bool = False  # start from the initial weights again

    @property
    def validation_name(self) -> str | None:
        """The prefix of the validation metrics, or None if the phase does not validate."""
        return "valid" if self.patience else None if self.name == "full" else "former_valid"


def phase_count(config: RunConfig) -> int:
    return 1 if config.protocol.kind in ("holdout", "full") else 2


def needs_first_weights(config: RunConfig, first: Outcome) -> bool:
    """Whether the second phase needs the first's weights, or only the numbers of its outcome."""
    protocol = config.protocol
    stored = protocol.until == "same_epochs" or (protocol.until == "loss" and "train_loss" in first)
    return protocol.kind != "retrain" or not stored


def second_phase_limit(config: RunConfig, best_epoch: int | None) -> int | None:
    """Return the most epochs that a second phase may take, given the first phase's best epoch."""
    protocol = config.protocol
    if protocol.kind == "finetune":
        return _limit(config)
    return _limit(config, protocol.epochs, best_epoch if protocol.until == "same_epochs" else None)


def _limit(config: RunConfig, *epochs: int | None) -> int | None:
    return min(filter(None, (*epochs, config.trainer.max_epochs)), default=None)


def next_phase(
    config: RunConfig, data: TrainingData, outcomes: list[Outcome], history: Sequence[Row] = ()
) -> Phase:
    """Return the phase that follows those whose outcomes are given."""
    protocol, schedule = config.protocol, build_schedule(config, history)
    everything = torch.cat([data.train, data.valid])
    if protocol.kind == "full":
        return Phase("full", everything, schedule, _limit(config, protocol.epochs))
    if not outcomes:
        return Phase("holdout", data.train, schedule, _limit(config), patience=protocol.patience)

    best_epoch, best_update = outcomes[0]["best_epoch"], outcomes[0]["best_update"]
    lr, momentum = schedule(best_epoch, best_update)
    limit = second_phase_limit(config, best_epoch)
    if protocol.kind == "finetune":
        assert protocol.lr_factor is not None
        fixed = lr * protocol.lr_factor, None if momentum is None else protocol.momentum
        return Phase("finetune", data.train, lambda *_: fixed, limit, protocol.patience)

    def resumed(epoch: int, update: int) -> tuple[float, float | None]:
        decayed, _ = schedule(best_epoch + epoch, best_update + update)
        return decayed if protocol.decay else lr, momentum

    return Phase(
        protocol.kind,
        everything,
        schedule if protocol.kind == "retrain" else resumed,
        limit,
        match=None if protocol.until == "same_epochs" else protocol.until,
        fresh=protocol.kind == "retrain",
    )
