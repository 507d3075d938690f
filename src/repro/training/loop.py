"""The training loop. Its whole state can be saved between any two batches."""

import functools
import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from repro.config.run import RunConfig
from repro.inference import tensor_files
from repro.inference.build import build_network
from repro.runs.folder import Row, RunFolder
from repro.signals import Interrupted, StopRequest
from repro.training import randomness
from repro.training.diagnostics import layer_statistics
from repro.training.diagnostics.epoch_hooks import EpochHooks
from repro.training.display import Display
from repro.training.fast_steps import make_step
from repro.training.hardware import autocast, synchronize
from repro.training.preparation import TrainingData
from repro.training.protocols import Outcome, Phase, next_phase, phase_count

EVALUATION_BATCH = 250
GPU_EVALUATION_BATCH = 1000
# On a GPU a checkpoint takes longer than an epoch, so epochs that end sooner than this go without.
GPU_SECONDS_BETWEEN_CHECKPOINTS = 60


def in_batches(order: Tensor, size: int) -> list[Tensor]:
    """The short last batch is kept. Under a quarter full, it shares evenly with the one before.

    A full step on the mean of a few examples can undo the epoch. No recipe has so short a batch.
    """
    batches = list(order.split(size))
    if len(batches) > 1 and 4 * len(batches[-1]) < size:
        batches[-2:] = torch.cat(batches[-2:]).chunk(2)
    return batches


class Diverged(Exception):
    pass


@dataclass
class TrainState:
    """How far the current phase has come."""

    phase: str = ""
    examples: int = 0  # in an epoch
    epoch: int = 0  # finished
    update: int = 0
    batch: int = 0  # finished, of the next epoch
    pass_seconds: float = 0.0  # spent on those batches
    vitals: dict[str, float] = field(default_factory=dict)  # read during those batches
    best_epoch: int = 0
    best_update: int = 0
    best_error: float | None = None
    target: float | None = None  # for Phase.match


class Trainer:
    def __init__(
        self,
        config: RunConfig,
        setup: TrainingData,
        folder: RunFolder,
        display: Display,
        stop: StopRequest,
        watch: EpochHooks | None = None,
    ) -> None:
        self.config, self.setup, self.folder = config, setup, folder
        self.display, self.stop = display, stop
        self.watch = watch or EpochHooks(config, setup, [])
        self.network = build_network(config, setup.shape, len(setup.classes)).to(setup.device)
        self.step = make_step(config, self.network, setup.examples)
        self.at = TrainState()
        self.rows: list[Row] = []
        self.outcomes: list[Outcome] = []
        self.best_weights: dict[str, Tensor] = {}
        self._began = self._saved = time.perf_counter()

    @property
    def seconds(self) -> float:
        """Spent on this run, over all the times that it was started."""
        return time.perf_counter() - self._began

    def run(self, on_epoch: Callable[[list[Row]], None]) -> None:
        """Train what is left. The network then holds the weights that the protocol tests."""
        while len(self.outcomes) < phase_count(self.config):
            phase = next_phase(self.config, self.setup, self.outcomes, self.rows)
            if self.at.phase != phase.name:
                self._begin(phase)
                self._show_to_watchers()
            while not (reason := self._reason_to_stop(phase)):
                self.rows.append(self._epoch(phase))
                self._show_to_watchers()
                if self._epoch_needs_saving(phase):
                    self.save()
                    self.folder.write_rows(self.rows)
                self.display.epoch(self.rows[-1])
                on_epoch(self.rows)
            if phase.patience:
                self.network.load_state_dict(self.best_weights)
            # A second phase stops at this loss. With it stored, retraining needs no weights.
            train_loss = self._evaluate(self.setup.train)[0] if phase.name == "holdout" else None
            self.end_phase(reason, train_loss)

    def _epoch_needs_saving(self, phase: Phase) -> bool:
        return (
            not self.setup.examples.x.is_cuda
            or self.at.epoch == 1
            or self._reason_to_stop(phase) is not None
            or time.perf_counter() - self._saved > GPU_SECONDS_BETWEEN_CHECKPOINTS
        )

    def _begin(self, phase: Phase) -> None:
        at = TrainState(phase.name, len(phase.train))
        if phase.match == "loss" and "train_loss" in self.outcomes[0]:
            at.target = self.outcomes[0]["train_loss"]
        elif phase.match:
            at.target = self._evaluate(self.setup.train, phase.match == "dropout_loss")[0]
        if phase.patience and self.outcomes:  # the weights that it starts from may stay the best
            at.best_error = self.outcomes[0]["valid_error"]
        self.best_weights = tensor_files.weights_of(self.network) if phase.patience else {}
        if phase.fresh:
            initial = build_network(self.config, self.setup.shape, len(self.setup.classes))
            self.network.load_state_dict(initial.state_dict())
        self.step = make_step(self.config, self.network, self.setup.examples)  # velocities at 0
        self.at = at

    def _show_to_watchers(self) -> None:
        if not self.outcomes:
            self.watch.observe(self.network, self.at.epoch)

    def _reason_to_stop(self, phase: Phase) -> str | None:
        at = self.at
        if phase.match and at.epoch and self.rows[-1][f"former_valid/{phase.match}"] <= at.target:
            return "matched"
        if phase.patience and at.epoch - at.best_epoch >= phase.patience:
            return "patience"
        return "limit" if at.epoch == phase.limit else None

    def end_phase(self, reason: str, train_loss: float | None = None) -> None:
        at = self.at
        outcome: Outcome = {"phase": at.phase, "stopped": reason, "epochs": at.epoch}
        outcome["examples"] = at.examples
        if at.best_error is not None:
            outcome |= {"best_epoch": at.best_epoch, "best_update": at.best_update}
            outcome["valid_error"] = at.best_error
        if train_loss is not None:
            outcome["train_loss"] = train_loss
        if at.target is not None:
            outcome["target_loss"] = at.target
        self.outcomes.append(outcome)

    def _epoch(self, phase: Phase) -> Row:
        self.training_pass(phase, read_vitals=True)
        at, count = self.at, len(phase.train)
        loss, mistakes = self.step.totals.tolist()
        lr, momentum = phase.rates(at.epoch + 1, at.update - 1)
        figures = {
            "train/loss": loss / count,
            "train/error": mistakes / count,
            "train/images_per_second": count / at.pass_seconds,
        }
        if name := phase.watched:
            figures[f"{name}/loss"], figures[f"{name}/error"] = self._evaluate(self.setup.valid)
        if phase.match == "dropout_loss":
            figures[f"{name}/dropout_loss"] = self._evaluate(self.setup.valid, dropout=True)[0]
        sums = torch.stack([p.detach().sum() for p in self.network.parameters()]).tolist()
        if not all(map(math.isfinite, [*figures.values(), *sums])):
            self.folder.write_rows(self.rows)
            raise Diverged

        figures |= at.vitals
        at.epoch, at.batch, at.pass_seconds, at.vitals = at.epoch + 1, 0, 0.0, {}
        self.step.totals.zero_()
        if phase.patience and (at.best_error is None or figures["valid/error"] < at.best_error):
            at.best_epoch, at.best_update = at.epoch, at.update
            at.best_error = figures["valid/error"]
            self.best_weights = tensor_files.weights_of(self.network)
        return {"phase": phase.name, "epoch": at.epoch, "lr": lr, "momentum": momentum} | figures

    def training_pass(self, phase: Phase, read_vitals: bool = False) -> None:
        at, seed, device = self.at, self.config.seed, self.setup.device
        epoch, started = at.epoch + 1, time.perf_counter()
        order = randomness.shuffled(phase.train, seed, phase.name, epoch)
        batches = in_batches(order, self.config.trainer.batch_size)
        if at.batch == 0:
            randomness.reseed(seed, "training", phase.name, epoch)
        self.display.begin_epoch(phase, at.epoch, at.best_epoch, len(batches))

        read_vitals = read_vitals and layer_statistics.is_due(epoch, len(batches))
        last_full = max(len(order) // self.config.trainer.batch_size - 1, 0)

        self.network.train()
        for indices in batches[at.batch :]:
            update = functools.partial(self.step, indices, *phase.rates(epoch, at.update))
            if read_vitals and at.batch == last_full:
                examples = self.setup.examples[order[: layer_statistics.EXAMPLES]]
                at.vitals = layer_statistics.read(self.network, *examples, update)
            else:
                update()
            at.batch, at.update = at.batch + 1, at.update + 1
            if at.batch == len(batches):
                synchronize(device)
            at.pass_seconds += time.perf_counter() - started
            # Looking at the loss is free on a CPU. A GPU would have to be waited for.
            if device.type == "cpu" and not math.isfinite(self.step.totals[0]):
                raise Diverged
            self.display.batch(at.batch)
            self._save_if_due()
            started = time.perf_counter()

    @torch.no_grad()
    def _evaluate(self, indices: Tensor, dropout: bool = False) -> tuple[float, float]:
        """The mean loss and the error."""
        self.network.eval()
        if dropout:
            randomness.reseed(self.config.seed, "evaluation", len(self.rows))
            self.network.sampling()
        totals = torch.zeros(2, device=self.setup.device)
        for batch in indices.split(GPU_EVALUATION_BATCH if indices.is_cuda else EVALUATION_BATCH):
            x, y = self.setup.examples[batch]
            with autocast(self.setup.device, self.config.trainer.precision):
                logits = self.network(x).float()
            loss = F.cross_entropy(logits, y, reduction="sum")
            totals += torch.stack([loss, (logits.argmax(1) != y).sum()])
            self._save_if_due()
        total_loss, mistakes = totals.tolist()
        return total_loss / len(indices), mistakes / len(indices)

    def _save_if_due(self) -> None:
        due = time.perf_counter() - self._saved > self.config.trainer.checkpoint_seconds
        if (signal := self.stop.signal) or due:
            self.save()
            self.folder.write_rows(self.rows)
        if signal:
            raise Interrupted(signal)

    def save(self) -> None:
        tensor_files.save(self.folder.checkpoints[0], self.state_dict(), self.folder.checkpoints[1])
        self._saved = time.perf_counter()

    def state_dict(self) -> dict[str, Any]:
        return {
            "network": self.network.state_dict(),
            "best_weights": self.best_weights,
            "optimizer": self.step.optimizer.state_dict()["state"],
            "totals": self.step.totals,
            "generators": randomness.generator_states(self.setup.device),
            "position": asdict(self.at),
            "rows": self.rows,
            "outcomes": self.outcomes,
            "probes": self.watch.state_dict(),
            "seconds": self.seconds,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self.best_weights = state["best_weights"]
        optimizer = self.step.optimizer
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state["optimizer"]})
        self.step.totals.copy_(state["totals"])
        randomness.restore_generators(state["generators"], self.setup.device)
        self.at = TrainState(**state["position"])
        self.rows, self.outcomes = state["rows"], state["outcomes"]
        self.watch.load_state_dict(state.get("probes", {}))
        self._began = time.perf_counter() - state["seconds"]

    def adopt(
        self,
        weights: dict[str, Tensor] | None,
        rows: list[Row],
        outcomes: list[Outcome],
        seconds: float,
    ) -> None:
        """Load the history of a finished holdout run, and its weights, to skip the first phase."""
        if weights is not None:
            self.network.load_state_dict(weights)
        self.at, self.rows, self.outcomes = TrainState(outcomes[0]["phase"]), rows, outcomes
        self.watch.load_state_dict({})
        self._began -= seconds
