"""Schedules: the value in force, as a function of a starting value and the position in training.

Epochs count from 1. Updates count from 0 and run on across epochs.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class ExponentialDecay:
    """Divide the rate by `factor` after every update, down to `floor`."""

    factor: float
    floor: float = 0.0

    def __post_init__(self) -> None:
        if self.factor < 1 or self.floor < 0:
            raise ValueError("factor must be at least 1, and floor at least 0")

    def __call__(self, initial: float, epoch: int, update: int) -> float:
        return max(initial * self.factor**-update, self.floor)


@dataclass(frozen=True)
class LinearDecay:
    """Lower the rate once an epoch, to `factor` times its initial value at epoch `saturate`.

    As in the authors' code, epoch `start` already runs one step below the initial rate.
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
