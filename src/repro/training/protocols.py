"""Each protocol as one or two phases: what is trained on, at which rates, and until when."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from repro.config.run import RunConfig
from repro.runs.folder import Row
from repro.training.build import Rates, build_rates
from repro.training.preparation import TrainingData

Outcome = dict[str, Any]  # how a phase ended, as result.json holds it


@dataclass(frozen=True)
class Phase:
    name: str
    train: Tensor
    rates: Rates
    limit: int | None  # epochs
    patience: int | None = None  # if set, validation is held out and chooses the weights
    match: str | None = None  # stop when this loss on the former validation examples has come down
    fresh: bool = False  # start from the initial weights again

    @property
    def watched(self) -> str | None:
        """The name under which the validation examples' figures are logged."""
        return "valid" if self.patience else None if self.name == "full" else "former_valid"


def phase_count(config: RunConfig) -> int:
    return 1 if config.protocol.kind in ("holdout", "full") else 2


def needs_first_weights(config: RunConfig, first: Outcome) -> bool:
    """Whether the second phase needs the first's weights, or only the numbers of its outcome."""
    protocol = config.protocol
    stored = protocol.until == "same_epochs" or (protocol.until == "loss" and "train_loss" in first)
    return protocol.kind != "retrain" or not stored


def next_phase(
    config: RunConfig, setup: TrainingData, outcomes: list[Outcome], rows: Sequence[Row] = ()
) -> Phase:
    protocol, rates = config.protocol, build_rates(config, rows)
    everything = torch.cat([setup.train, setup.valid])

    def limit(*epochs: int | None) -> int | None:
        return min(filter(None, (*epochs, config.trainer.max_epochs)), default=None)

    if protocol.kind == "full":
        return Phase("full", everything, rates, limit(protocol.epochs))
    if not outcomes:
        return Phase("holdout", setup.train, rates, limit(), patience=protocol.patience)

    best_epoch, best_update = outcomes[0]["best_epoch"], outcomes[0]["best_update"]
    lr, momentum = rates(best_epoch, best_update)
    if protocol.kind == "finetune":
        assert protocol.lr_factor is not None
        fixed = lr * protocol.lr_factor, None if momentum is None else protocol.momentum
        return Phase("finetune", setup.train, lambda *_: fixed, limit(), protocol.patience)

    def resumed(epoch: int, update: int) -> tuple[float, float | None]:
        decayed, _ = rates(best_epoch + epoch, best_update + update)
        return decayed if protocol.decay else lr, momentum

    same_epochs = protocol.until == "same_epochs"
    return Phase(
        protocol.kind,
        everything,
        rates if protocol.kind == "retrain" else resumed,
        limit(protocol.epochs, best_epoch if same_epochs else None),
        match=None if same_epochs else protocol.until,
        fresh=protocol.kind == "retrain",
    )
