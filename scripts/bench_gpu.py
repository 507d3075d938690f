"""Time our training loop against stock eager PyTorch on a GPU, in seconds where `repro bench`
takes minutes, and show where our time goes.

    python scripts/bench_gpu.py [OVERRIDES]
"""

import statistics
import sys
import time

import torch
from torch.profiler import ProfilerActivity, profile

from repro.bench.baseline import Baseline
from repro.bench.timing import POOL, TimedLoop, stand_in_examples
from repro.cli.commands.bench import NETWORKS
from repro.compose.composer import Composer
from repro.training import hardware

CLASSES, ROUNDS, BATCHES, KERNELS_SHOWN = 10, 3, 50, 8


def compare(name: str, overrides: list[str], kernels_shown: int = KERNELS_SHOWN) -> None:
    config = Composer().config([f"experiment={name}", *overrides])
    device, shape = hardware.choose_device(config.trainer.device), NETWORKS[name]
    precision = hardware.choose_precision(config.trainer.precision, device)
    ours = TimedLoop(config.replace("trainer", precision=precision), shape, CLASSES)
    layers = [layer.dump(exclude={"init"}) for layer in config.architecture.expand({})]
    stock = Baseline(layers, shape, CLASSES, precision, device)
    examples, size = stand_in_examples(shape, CLASSES, device), config.trainer.batch_size

    def stock_speed(batches: int) -> float:
        started = time.perf_counter()
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            for indices in torch.randint(POOL, (batches, size), device=device):
                stock.step(*examples[indices])
        hardware.synchronize(device)
        return batches * size / (time.perf_counter() - started)

    ours.images_per_second(5)
    stock_speed(5)
    rounds = [(ours.images_per_second(BATCHES), stock_speed(BATCHES)) for _ in range(ROUNDS)]
    our, their = map(statistics.median, zip(*rounds, strict=True))
    print(f"{name} in {precision}: {our:,.0f} images/s, stock {their:,.0f}, {our / their:.2f}x")

    if kernels_shown:
        with profile(activities=[ProfilerActivity.CUDA]) as recorded:
            ours.images_per_second(10)
        kernels = sorted(recorded.key_averages(), key=lambda kernel: -kernel.device_time_total)
        for kernel in kernels[:kernels_shown]:
            microseconds, calls = kernel.device_time_total / 10, kernel.count / 10
            print(f"  {microseconds:6.1f} us a step, {calls:4.1f} calls: {kernel.key[:150]}")


if __name__ == "__main__":
    for network in NETWORKS:
        compare(network, sys.argv[1:])
