"""Times the real training loop and the baseline, for the benchmark and for cost estimates."""

import time
from collections.abc import Sequence

import torch
from torch import nn

from repro.bench.baseline import Baseline
from repro.config.run import RunConfig
from repro.data import mnist_sample
from repro.data.examples import Examples
from repro.training import hardware
from repro.training.build import build_schedule
from repro.training.loop import Trainer
from repro.training.preparation import TrainingData
from repro.training.protocols import Phase

POOL = 2048  # the number of images from which batches are drawn


def stand_in_examples(shape: Sequence[int], classes: int, device: torch.device) -> Examples:
    """Return images to time training on.

    They are random, except that MNIST's shape gets real digits, whose many zeros save work.
    """
    generator, digits = torch.Generator().manual_seed(0), mnist_sample()
    if tuple(shape) == digits.shape and classes == len(digits.classes):
        x = torch.from_numpy(digits.x_train[:POOL]) / 255
        y = torch.from_numpy(digits.y_train[:POOL])
    else:
        x = torch.randn(POOL, *shape, generator=generator)
        y = torch.randint(classes, (POOL,), generator=generator)
    return Examples(x.to(device), y.to(device), None)


class TimedLoop:
    """Our training loop, on stand-in examples."""

    def __init__(self, config: RunConfig, shape: Sequence[int], classes: int) -> None:
        self.config = config
        self.device = hardware.choose_device(config.trainer.device)
        examples, none = stand_in_examples(shape, classes, self.device), torch.empty(0)
        data = TrainingData(
            self.device, examples, none, none, nn.Sequential(), tuple(shape), [""] * classes
        )
        with hardware.configured(config.trainer, self.device):
            self.trainer = Trainer(config, data)

    def images_per_second(self, batches: int) -> float:
        """Train on so many batches, and return the speed."""
        count = batches * self.config.trainer.batch_size
        indices = torch.arange(count, device=self.device) % POOL
        self.trainer.state.batch = 0
        with hardware.configured(self.config.trainer, self.device):
            started = time.perf_counter()
            self.trainer.training_pass(Phase("full", indices, build_schedule(self.config), limit=1))
            return count / (time.perf_counter() - started)


class TimedBaseline:
    """The baseline with the config's architecture, on the same examples as `TimedLoop`."""

    def __init__(
        self, config: RunConfig, shape: Sequence[int], classes: int, compiled: bool = False
    ) -> None:
        self.device = hardware.choose_device(config.trainer.device)
        self.batch_size = config.trainer.batch_size
        self.examples = stand_in_examples(shape, classes, self.device)
        layers = [layer.dump(exclude={"init"}) for layer in config.architecture.expand({})]
        precision = config.trainer.precision
        self.baseline = Baseline(layers, shape, classes, precision, self.device, compiled)

    def images_per_second(self, batches: int) -> float:
        """Train on so many batches, and return the speed."""
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):  # true fp32, like ours
            started = time.perf_counter()
            for indices in torch.randint(POOL, (batches, self.batch_size), device=self.device):
                self.baseline.step(*self.examples[indices])
            hardware.synchronize(self.device)
            return batches * self.batch_size / (time.perf_counter() - started)


def measure_speed(config: RunConfig, shape: Sequence[int], classes: int) -> float:
    """Estimate the training speed in images a second, from about a second of updates."""
    config = config.replace("optimizer", lr=1e-9)  # so that no recipe diverges while it is timed
    loop = TimedLoop(config, shape, classes)
    loop.images_per_second(1)
    rough = loop.images_per_second(1)
    return loop.images_per_second(max(1, round(rough / config.trainer.batch_size)))
