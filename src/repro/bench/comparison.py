"""Compares our training loop with the baseline. Each has its own process, and they take turns."""

import logging
import multiprocessing
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

import torch

from repro.bench.baseline import has_stock_version
from repro.bench.timing import TimedBaseline, TimedLoop
from repro.config.architecture import FROM_RUN
from repro.config.run import RunConfig
from repro.console import log_in_child
from repro.errors import UserError, describe
from repro.training import hardware

log = logging.getLogger(__name__)

CLASSES = 10
ROUND_SECONDS = 1.5  # for which each implementation is timed in one round


@dataclass(frozen=True)
class BenchmarkResult:
    name: str
    speeds: list[float]  # images a second, in each round
    memory: int  # the peak that training added to the process, in bytes

    @property
    def speed(self) -> float:
        return statistics.median(self.speeds)


@dataclass(frozen=True)
class Comparison:
    ours: BenchmarkResult
    baseline: BenchmarkResult  # eager or compiled, whichever is faster

    @property
    def ratio_range(self) -> tuple[float, float]:
        """The lowest and the highest speed-up over the baseline in any round."""
        ratios = [a / b for a, b in zip(self.ours.speeds, self.baseline.speeds, strict=True)]
        return min(ratios), max(ratios)


def check_comparable(config: RunConfig) -> None:
    """Raise UserError unless the baseline can be built with the config's layers."""
    if config.init.target == FROM_RUN:
        raise UserError("init: the benchmark trains from random weights. Leave out init=from_run.")
    for layer in config.architecture.expand({}):
        if not has_stock_version(layer.dump()):
            raise UserError(
                "architecture: the baseline has only maxout layers and a softmax, so there is "
                "nothing to compare this network with. `repro train` prints any network's images/s."
            )


def compare(config: RunConfig, shape: Sequence[int], rounds: int, compile_too: bool) -> Comparison:
    """Time our loop and the baseline. `compile_too` also tries the baseline in torch.compile."""
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        pools = {}
        for name in ("ours", "eager", "compiled")[: 2 + compile_too]:
            pool = stack.enter_context(ProcessPoolExecutor(1, spawn))
            try:
                pool.submit(_prepare, name, config, shape).result()
                pools[name] = pool
            except Exception as error:
                if name != "compiled":
                    raise
                log.warning("torch.compile is left out: %s", describe(error).split("\n")[0])
        timings = [
            {name: pool.submit(_run_round).result() for name, pool in pools.items()}
            for _ in range(rounds)
        ]
    ours, *baselines = (
        BenchmarkResult(name, [timing[name][0] for timing in timings], timings[-1][name][1])
        for name in pools
    )
    return Comparison(ours, max(baselines, key=lambda result: result.speed))


# What follows runs in the child processes, each of which times one implementation.
_time_round: Callable[[], tuple[float, int]]


def _prepare(name: str, config: RunConfig, shape: Sequence[int]) -> None:
    """Build and warm up one implementation, and choose how many batches fill a round."""
    global _time_round
    log_in_child(logging.WARNING)
    device = hardware.choose_device(config.trainer.device)
    if config.trainer.threads:
        torch.set_num_threads(config.trainer.threads)
    torch.optim.SGD([torch.zeros(1)])  # the first optimizer imports 100 MB, which should not count
    memory_before = hardware.peak_memory(device)
    if name == "ours":
        speed = TimedLoop(config, shape, CLASSES).images_per_second
    else:
        speed = TimedBaseline(config, shape, CLASSES, compiled=name == "compiled").images_per_second
    speed(4 if device.type == "cuda" else 1)  # this compiles, or captures a CUDA graph
    batches = max(2, round(ROUND_SECONDS * speed(1) / config.trainer.batch_size))
    _time_round = lambda: (speed(batches), hardware.peak_memory(device) - memory_before)  # noqa: E731


def _run_round() -> tuple[float, int]:
    """Return the images a second in one timing round, and the peak memory so far."""
    time.sleep(0.2)  # the previous process's threads spin for a moment before they sleep
    return _time_round()
