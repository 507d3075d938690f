"""Timing the real training loop: for the benchmark, and to say what a study will cost."""

import time
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import nn

from repro.config.run import RunConfig
from repro.data import mnist_sample
from repro.data.examples import Examples
from repro.runs.folder import RunFolder
from repro.signals import StopRequest
from repro.training import hardware
from repro.training.build import build_rates
from repro.training.display import Display
from repro.training.loop import Trainer
from repro.training.preparation import TrainingData
from repro.training.protocols import Phase

POOL = 2048  # images to draw batches from


def stand_in_examples(shape: Sequence[int], classes: int, device: torch.device) -> Examples:
    """Real digits for MNIST's shape, since their many zeros save work; or else random images."""
    generator, digits = torch.Generator().manual_seed(0), mnist_sample()
    if tuple(shape) == digits.shape and classes == len(digits.classes):
        x = torch.from_numpy(digits.x_train[:POOL]) / 255
        y = torch.from_numpy(digits.y_train[:POOL])
    else:
        x = torch.randn(POOL, *shape, generator=generator)
        y = torch.randint(classes, (POOL,), generator=generator)
    return Examples(x.to(device), y.to(device), None)


class TimedLoop:
    def __init__(self, config: RunConfig, shape: Sequence[int], classes: int) -> None:
        self.config = config = config.replace("trainer", checkpoint_seconds=float("inf"))
        self.device = hardware.choose_device(config.trainer.device)
        examples, none = stand_in_examples(shape, classes, self.device), torch.empty(0)
        setup = TrainingData(
            self.device, examples, none, none, nn.Sequential(), tuple(shape), [""] * classes
        )
        with hardware.configured(config.trainer, self.device):
            self.trainer = Trainer(
                config, setup, RunFolder(Path()), Display(bar=False), StopRequest()
            )

    def images_per_second(self, batches: int) -> float:
        count = batches * self.config.trainer.batch_size
        indices = torch.arange(count, device=self.device) % POOL
        self.trainer.at.batch = 0
        with hardware.configured(self.config.trainer, self.device):
            started = time.perf_counter()
            self.trainer.training_pass(Phase("full", indices, build_rates(self.config), limit=1))
            return count / (time.perf_counter() - started)


def measure_speed(config: RunConfig, shape: Sequence[int], classes: int) -> float:
    """Training images a second, from a second or so of updates."""
    config = config.replace("optimizer", lr=1e-9)  # a recipe that diverges has a speed too
    loop = TimedLoop(config, shape, classes)
    loop.images_per_second(1)
    rough = loop.images_per_second(1)
    return loop.images_per_second(max(1, round(rough / config.trainer.batch_size)))
