"""The training loop: phases of epochs of batches, with early stopping.

The loop reads and writes no files and prints nothing. Checkpoints, the progress display, probes
and W&B are hooks: plain functions of the trainer, which `lifecycle.py` hands to it.
"""

import functools
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from repro.config.run import RunConfig
from repro.inference import tensor_files
from repro.inference.build import build_network
from repro.runs.folder import Row
from repro.training import randomness
from repro.training.average import WeightAverage
from repro.training.diagnostics import layer_statistics
from repro.training.fast_steps import make_step
from repro.training.hardware import autocast, synchronize
from repro.training.preparation import TrainingData
from repro.training.protocols import Outcome, Phase, next_phase, phase_count

EVALUATION_BATCH = 250
GPU_EVALUATION_BATCH = 1000

Hook = Callable[["Trainer"], None]


def in_batches(order: Tensor, size: int) -> list[Tensor]:
    """Split an epoch's indices into batches, keeping the short last one.

    If that is under a quarter full, the last two batches are made equal, because a full step on
    the mean of a few examples can undo the epoch. None of the paper's recipes is affected.
    """
    batches = list(order.split(size))
    if len(batches) > 1 and 4 * len(batches[-1]) < size:
        batches[-2:] = torch.cat(batches[-2:]).chunk(2)
    return batches


class Diverged(Exception):
    """The loss or the weights became NaN or infinite."""


@dataclass
class TrainState:
    """How far the current phase has come."""

    phase: str = ""
    examples: int = 0  # training examples in one epoch
    epoch: int = 0  # epochs finished
    update: int = 0  # updates made
    batch: int = 0  # batches finished in the epoch under way
    pass_seconds: float = 0.0  # time spent on those batches
    layer_statistics: dict[str, float] = field(default_factory=dict)  # measured during them
    best_epoch: int = 0
    best_update: int = 0
    best_error: float | None = None  # the lowest validation error so far
    target: float | None = None  # the loss at which a phase with `Phase.match` stops


class Trainer:
    """Trains a network through the phases of its protocol.

    `epoch_hooks` are called in order at the start of a phase, when `state.epoch` is 0, and after
    every epoch. `batch_hooks` are called after every training or evaluation batch, so they must not
    wait for the GPU. Any hook may save `state_dict()`, or raise an exception to stop training.

    With `trainer.ema`, it is the average of the weights that is validated. The network takes the
    averaged weights when a phase ends, and the next phase starts a new average.
    """

    phase: Phase  # the current one, set by `run`

    def __init__(
        self,
        config: RunConfig,
        data: TrainingData,
        epoch_hooks: Sequence[Hook] = (),
        batch_hooks: Sequence[Hook] = (),
    ) -> None:
        self.config, self.data = config, data
        self.epoch_hooks, self.batch_hooks = epoch_hooks, batch_hooks
        self.network = build_network(config, data.shape, len(data.classes)).to(data.device)
        self.step = make_step(config, self.network, data.examples)
        self.state = TrainState()
        self.history: list[Row] = []  # the metrics of every epoch, over all phases
        self.outcomes: list[Outcome] = []  # one for each finished phase
        self.best_weights: dict[str, Tensor] = {}
        self._began = time.perf_counter()

    @property
    def seconds(self) -> float:
        """The time spent on this run, including the time before it was resumed."""
        return time.perf_counter() - self._began

    def run(self) -> None:
        """Train to the end of the protocol. The network then holds the weights to be tested."""
        while len(self.outcomes) < phase_count(self.config):
            self.phase = phase = next_phase(self.config, self.data, self.outcomes, self.history)
            if self.state.phase != phase.name:  # otherwise the phase is being resumed
                self._begin_phase(phase)
                self._call(self.epoch_hooks)
            while not (reason := self.reason_to_stop()):
                self.history.append(self._train_epoch(phase))
                self._call(self.epoch_hooks)
            if phase.patience:
                self.network.load_state_dict(self.best_weights)
            elif self.step.average:
                self.network.load_state_dict(self.step.average.weights())
            # A second phase stops at this loss. Storing it lets `retrain` do without the weights.
            train_loss = self._evaluate(self.data.train)[0] if phase.name == "holdout" else None
            self.end_phase(reason, train_loss)

    def _call(self, hooks: Sequence[Hook]) -> None:
        for hook in hooks:
            hook(self)

    def _begin_phase(self, phase: Phase) -> None:
        state = TrainState(phase.name, len(phase.train))
        if phase.match == "loss" and "train_loss" in self.outcomes[0]:
            state.target = self.outcomes[0]["train_loss"]
        elif phase.match:
            state.target = self._evaluate(self.data.train, phase.match == "dropout_loss")[0]
        if phase.patience and self.outcomes:  # fine-tuning may never beat its starting weights
            state.best_error = self.outcomes[0]["valid_error"]
        self.best_weights = tensor_files.weights_of(self.network) if phase.patience else {}
        if phase.fresh:
            initial = build_network(self.config, self.data.shape, len(self.data.classes))
            self.network.load_state_dict(initial.state_dict())
        self.step = make_step(self.config, self.network, self.data.examples)  # with fresh state
        self.state = state

    def reason_to_stop(self) -> str | None:
        """Why the current phase is over, or None if it needs another epoch."""
        state, phase = self.state, self.phase
        loss = f"former_valid/{phase.match}"
        if phase.match and state.epoch and self.history[-1][loss] <= state.target:
            return "matched"
        if phase.patience and state.epoch - state.best_epoch >= phase.patience:
            return "patience"  # early stopping
        return "limit" if state.epoch == phase.limit else None

    def end_phase(self, reason: str, train_loss: float | None = None) -> None:
        """Record the outcome of the current phase."""
        state = self.state
        outcome: Outcome = {"phase": state.phase, "stopped": reason, "epochs": state.epoch}
        outcome["examples"] = state.examples
        if state.best_error is not None:
            outcome |= {"best_epoch": state.best_epoch, "best_update": state.best_update}
            outcome["valid_error"] = state.best_error
        if train_loss is not None:
            outcome["train_loss"] = train_loss
        if state.target is not None:
            outcome["target_loss"] = state.target
        self.outcomes.append(outcome)

    def _train_epoch(self, phase: Phase) -> Row:
        """Train for one epoch, validate, keep the best weights, and return the epoch's metrics."""
        self.training_pass(phase, measure_layers=True)
        state, count = self.state, len(phase.train)
        loss, mistakes = self.step.totals.tolist()
        lr, momentum = phase.schedule(state.epoch + 1, state.update - 1)
        metrics = {
            "train/loss": loss / count,
            "train/error": mistakes / count,
            "train/images_per_second": count / state.pass_seconds,
        }
        average = self.step.average
        validate = functools.partial(self._evaluate, self.data.valid, average=average)
        if name := phase.validation_name:
            metrics[f"{name}/loss"], metrics[f"{name}/error"] = validate()
        if phase.match == "dropout_loss":
            metrics[f"{name}/dropout_loss"] = validate(dropout=True)[0]
        sums = torch.stack([p.detach().sum() for p in self.network.parameters()]).tolist()
        if not all(map(math.isfinite, [*metrics.values(), *sums])):
            raise Diverged

        metrics |= state.layer_statistics
        state.epoch += 1
        state.batch, state.pass_seconds, state.layer_statistics = 0, 0.0, {}
        self.step.totals.zero_()
        best = state.best_error
        if phase.patience and (best is None or metrics["valid/error"] < best):
            state.best_epoch, state.best_update = state.epoch, state.update
            state.best_error = metrics["valid/error"]
            self.best_weights = (
                average.weights() if average else tensor_files.weights_of(self.network)
            )
        return {"phase": phase.name, "epoch": state.epoch, "lr": lr, "momentum": momentum} | metrics

    def training_pass(self, phase: Phase, measure_layers: bool = False) -> None:
        """Make one update for each batch of the epoch, starting from `state.batch`."""
        state, seed, device = self.state, self.config.seed, self.data.device
        epoch, started = state.epoch + 1, time.perf_counter()
        order = randomness.shuffled(phase.train, seed, phase.name, epoch)
        batches = in_batches(order, self.config.trainer.batch_size)
        if state.batch == 0:
            randomness.reseed(seed, "training", phase.name, epoch)

        measure_layers = measure_layers and layer_statistics.is_due(epoch, len(batches))
        last_full_batch = max(len(order) // self.config.trainer.batch_size - 1, 0)

        self.network.train()
        for indices in batches[state.batch :]:
            update = functools.partial(self.step, indices, *phase.schedule(epoch, state.update))
            if measure_layers and state.batch == last_full_batch:
                x, y = self.data.examples[order[: layer_statistics.EXAMPLES]]
                state.layer_statistics = layer_statistics.measure(self.network, x, y, update)
            else:
                update()
            state.batch, state.update = state.batch + 1, state.update + 1
            if state.batch == len(batches):
                synchronize(device)
            state.pass_seconds += time.perf_counter() - started
            # Reading the loss is free on a CPU. On a GPU it would wait for all the queued work.
            if device.type == "cpu" and not math.isfinite(self.step.totals[0]):
                raise Diverged
            self._call(self.batch_hooks)
            started = time.perf_counter()

    @torch.no_grad()
    def _evaluate(
        self, indices: Tensor, dropout: bool = False, average: WeightAverage | None = None
    ) -> tuple[float, float]:
        """Return the mean cross-entropy and the error rate of the network, or of its `average`."""
        self.network.eval()
        if dropout:
            randomness.reseed(self.config.seed, "evaluation", len(self.history))
            self.network.sampling()
        totals = torch.zeros(2, device=self.data.device)
        for batch in indices.split(GPU_EVALUATION_BATCH if indices.is_cuda else EVALUATION_BATCH):
            x, y = self.data.examples[batch]
            with autocast(self.data.device, self.config.trainer.precision):
                logits = (average or self.network)(x).float()
            loss = F.cross_entropy(logits, y, reduction="sum")
            totals += torch.stack([loss, (logits.argmax(1) != y).sum()])
            self._call(self.batch_hooks)
        total_loss, mistakes = totals.tolist()
        return total_loss / len(indices), mistakes / len(indices)

    def state_dict(self) -> dict[str, Any]:
        """Everything needed to resume. The keys are part of the checkpoint format."""
        position = asdict(self.state)
        position["vitals"] = position.pop("layer_statistics")
        return self.step.state_dict() | {
            "network": self.network.state_dict(),
            "best_weights": self.best_weights,
            "generators": randomness.generator_states(self.data.device),
            "position": position,
            "rows": self.history,
            "outcomes": self.outcomes,
            "seconds": self.seconds,
        }

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        self.network.load_state_dict(saved["network"])
        self.best_weights = saved["best_weights"]
        self.step.load_state_dict(saved)
        randomness.restore_generators(saved["generators"], self.data.device)
        position = dict(saved["position"])
        position["layer_statistics"] = position.pop("vitals", {})
        self.state = TrainState(**position)
        self.history, self.outcomes = saved["rows"], saved["outcomes"]
        self._began = time.perf_counter() - saved["seconds"]

    def skip_first_phase(
        self,
        weights: dict[str, Tensor] | None,
        history: list[Row],
        outcomes: list[Outcome],
        seconds: float,
    ) -> None:
        """Load the weights and history of a finished holdout run, to skip the first phase."""
        if weights is not None:
            self.network.load_state_dict(weights)
        self.state = TrainState(outcomes[0]["phase"])
        self.history, self.outcomes = history, outcomes
        self._began -= seconds
