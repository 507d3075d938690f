"""Learning rate and momentum schedules.

Each maps an initial value, an epoch and an update to the value to use. Epochs count from 1. Updates
count from 0 and keep counting across epochs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Constant:
    """Keep the initial value."""

    def __call__(self, initial: float, epoch: int, update: int) -> float:
        return initial


@dataclass(frozen=True)
class StepDecay:
    """Multiply the learning rate by `factor` after every `every` epochs."""

    every: int
    factor: float

    def __post_init__(self) -> None:
        if self.every < 1 or not 0 < self.factor <= 1:
            raise ValueError("every must be at least 1, and factor must lie in (0, 1]")

    def __call__(self, initial: float, epoch: int, update: int) -> float:
        return initial * self.factor ** ((epoch - 1) // self.every)


@dataclass(frozen=True)
class Plateau:
    """Multiply the learning rate by `factor` after `patience` epochs without a lower loss.

    `losses` holds one loss for each epoch from the first. After its end the learning rate stays as
    it was.
    """

    patience: int
    factor: float

    def __post_init__(self) -> None:
        if self.patience < 1 or not 0 < self.factor <= 1:
            raise ValueError("patience must be at least 1, and factor must lie in (0, 1]")

    def __call__(self, initial: float, epoch: int, update: int, losses: Sequence[float]) -> float:
        lr, lowest, waited = initial, math.inf, 0
        for loss in losses[: epoch - 1]:
            lowest, waited = (loss, 0) if loss < lowest else (lowest, waited + 1)
            if waited == self.patience:
                lr, waited = lr * self.factor, 0
        return lr


@dataclass(frozen=True)
class _OverTime:
    k: float
    per: str = "epoch"  # or "update": what t counts, from 0

    def __post_init__(self) -> None:
        if self.k < 0 or self.per not in ("epoch", "update"):
            raise ValueError("k must not be negative, and per must be 'epoch' or 'update'")

    def _kt(self, epoch: int, update: int) -> float:
        return self.k * (epoch - 1 if self.per == "epoch" else update)


class Exponential(_OverTime):
    """Multiply the learning rate by exp(-k t).

    `ExponentialDecay(d)` is the same as this with k = ln d and `per="update"`.
    """

    def __call__(self, initial: float, epoch: int, update: int) -> float:
        return initial * math.exp(-self._kt(epoch, update))


class InverseTime(_OverTime):
    """Divide the learning rate by 1 + k t."""

    def __call__(self, initial: float, epoch: int, update: int) -> float:
        return initial / (1 + self._kt(epoch, update))


@dataclass(frozen=True)
class Cosine:
    """Anneal the learning rate along half a cosine, with one step an epoch.

    After `epochs` it stays at `factor` times its initial value. Over the first `warmup` updates it
    rises linearly to the curve.
    """

    epochs: int = 250
    warmup: int = 0
    factor: float = 0.0

    def __post_init__(self) -> None:
        if self.epochs < 1 or self.warmup < 0 or not 0 <= self.factor <= 1:
            raise ValueError("epochs must be at least 1, warmup at least 0, and factor in [0, 1]")

    def __call__(self, initial: float, epoch: int, update: int) -> float:
        wave = (1 + math.cos(math.pi * _clip((epoch - 1) / self.epochs))) / 2
        warmup = _clip((update + 1) / max(self.warmup, 1))
        return initial * warmup * (self.factor + (1 - self.factor) * wave)


@dataclass(frozen=True)
class ExponentialDecay:
    """Divide the learning rate by `factor` after every update, down to `floor`."""

    factor: float
    floor: float = 0.0

    def __post_init__(self) -> None:
        if self.factor < 1 or self.floor < 0:
            raise ValueError("factor must be at least 1, and floor at least 0")

    def __call__(self, initial: float, epoch: int, update: int) -> float:
        return max(initial * self.factor**-update, self.floor)


@dataclass(frozen=True)
class LinearDecay:
    """Lower the learning rate linearly, to `factor` times its initial value at epoch `saturate`.

    It changes once an epoch. As in the authors' code, epoch `start` already runs one step below the
    initial learning rate.
    """

    saturate: int
    factor: float
    start: int = 1

    def __post_init__(self) -> None:
        if self.saturate < self.start or self.factor < 0:
            raise ValueError("saturate must not come before start, nor factor be negative")

    def __call__(self, initial: float, epoch: int, update: int) -> float:
        progress = _clip((epoch - self.start + 1) / (self.saturate - self.start + 1))
        return initial * (1 - progress * (1 - self.factor))


@dataclass(frozen=True)
class MomentumRamp:
    """Move the momentum linearly from its initial value at `start` to `final` at `saturate`."""

    final: float
    saturate: int
    start: int = 1

    def __post_init__(self) -> None:
        if self.saturate < self.start or not 0 <= self.final < 1:
            raise ValueError("saturate must not come before start, and final must lie in [0, 1)")

    def __call__(self, initial: float, epoch: int, update: int) -> float:
        if epoch >= self.saturate:
            return self.final
        progress = _clip((epoch - self.start) / max(self.saturate - self.start, 1))
        return initial + progress * (self.final - initial)


def _clip(progress: float) -> float:
    return min(max(progress, 0.0), 1.0)
