"""Our loop and stock PyTorch, each in its own process, taking turns on the same machine."""

import logging
import multiprocessing
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch.utils.flop_counter import FlopCounterMode

from repro.bench.baseline import Baseline
from repro.bench.timing import POOL, TimedLoop, stand_in_examples
from repro.config.run import RunConfig
from repro.errors import describe
from repro.inference.build import build_network
from repro.nn import fast_paths
from repro.training import hardware

log = logging.getLogger(__name__)

CLASSES = 10
TURN = 1.5  # seconds


@dataclass(frozen=True)
class BenchmarkResult:
    name: str
    speeds: list[float]  # images a second, in each round
    memory: int  # bytes

    @property
    def speed(self) -> float:
        return statistics.median(self.speeds)


@dataclass(frozen=True)
class Comparison:
    ours: BenchmarkResult
    stock: BenchmarkResult  # the faster of eager and compiled
    operations: float  # floating-point, for one image's update by the plain method

    @property
    def ratio_range(self) -> tuple[float, float]:
        ratios = [a / b for a, b in zip(self.ours.speeds, self.stock.speeds, strict=True)]
        return min(ratios), max(ratios)


def compare(config: RunConfig, shape: Sequence[int], rounds: int, compile_too: bool) -> Comparison:
    operations = _operations(config, shape)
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
        turns = [
            {n: pool.submit(_turn).result() for n, pool in pools.items()} for _ in range(rounds)
        ]
    ours, *stock = (
        BenchmarkResult(n, [turn[n][0] for turn in turns], turns[-1][n][1]) for n in pools
    )
    return Comparison(ours, max(stock, key=lambda side: side.speed), operations)


def matrix_product_peak(device: torch.device, precision: str) -> float:
    """Operations a second in the best of PyTorch's large matrix products."""
    side = 2048 if device.type == "cpu" else 8192
    a = torch.randn(side, side, device=device).to(
        torch.bfloat16 if precision == "bf16" else torch.float32
    )
    products = [lambda: a @ a]
    if device.type == "cpu" and precision == "fp32" and torch.backends.mkldnn.is_available():
        blocked = a.to_mkldnn()  # on AMD's processors oneDNN is well ahead of the default
        products.append(lambda: F.linear(blocked, blocked))
    seconds = []
    for product in products * 5:
        started = time.perf_counter()
        product()
        hardware.synchronize(device)
        seconds.append(time.perf_counter() - started)
    return 2 * side**3 / min(seconds)


def _operations(config: RunConfig, shape: Sequence[int]) -> float:
    network = build_network(config, shape, CLASSES)
    with fast_paths(False), FlopCounterMode(display=False) as counter:
        network(torch.zeros(1, *shape)).sum().backward()
    return float(counter.get_total_flops())


# What follows runs in one side's process.
_take_turn: Callable[[], tuple[float, int]]


def _prepare(name: str, config: RunConfig, shape: Sequence[int]) -> None:
    global _take_turn
    device = hardware.choose_device(config.trainer.device)
    if config.trainer.threads:
        torch.set_num_threads(config.trainer.threads)
    torch.backends.cudnn.allow_tf32 = False  # fp32 means fp32 on both sides
    torch.optim.SGD([torch.zeros(1)])  # the first optimizer imports 100 MB, on either side
    before = hardware.peak_memory(device)
    speed: Callable[[int], float]
    if name == "ours":
        speed = TimedLoop(config, shape, CLASSES).images_per_second
    else:
        speed = _stock_loop(config, shape, device, compiled=name == "compiled")
    speed(4 if device.type == "cuda" else 1)  # compiles, or captures a graph
    batches = max(2, round(TURN * speed(1) / config.trainer.batch_size))
    _take_turn = lambda: (speed(batches), hardware.peak_memory(device) - before)  # noqa: E731


def _turn() -> tuple[float, int]:
    time.sleep(0.2)  # the other side's threads spin for a moment before they sleep
    return _take_turn()


def _stock_loop(
    config: RunConfig, shape: Sequence[int], device: torch.device, compiled: bool
) -> Callable[[int], float]:
    layers = [layer.dump(exclude={"init"}) for layer in config.architecture.expand({})]
    stock = Baseline(layers, shape, CLASSES, config.trainer.precision, device, compiled)
    examples, size = stand_in_examples(shape, CLASSES, device), config.trainer.batch_size

    def images_per_second(batches: int) -> float:
        started = time.perf_counter()
        for indices in torch.randint(POOL, (batches, size), device=device):
            stock.step(*examples[indices])
        hardware.synchronize(device)
        return batches * size / (time.perf_counter() - started)

    return images_per_second
