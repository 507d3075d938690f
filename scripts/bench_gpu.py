"""Time our training loop against the eager baseline on a GPU, and list our slowest kernels.

This takes seconds, where `repro bench` takes minutes.

    python scripts/bench_gpu.py [OVERRIDES]
"""

import statistics
import sys

from torch.profiler import ProfilerActivity, profile

from repro.bench.timing import TimedBaseline, TimedLoop
from repro.cli.commands.bench import NETWORKS
from repro.compose.composer import Composer
from repro.training import hardware

CLASSES, ROUNDS, BATCHES, KERNELS_SHOWN = 10, 3, 50, 8


def compare(name: str, overrides: list[str], kernels_shown: int = KERNELS_SHOWN) -> None:
    config = Composer().config([f"experiment={name}", *overrides])
    device, shape = hardware.choose_device(config.trainer.device), NETWORKS[name]
    precision = hardware.choose_precision(config.trainer.precision, device)
    config = config.replace("trainer", precision=precision)
    loops = ours, _ = TimedLoop(config, shape, CLASSES), TimedBaseline(config, shape, CLASSES)

    for loop in loops:
        loop.images_per_second(5)  # warm up
    rounds = [[loop.images_per_second(BATCHES) for loop in loops] for _ in range(ROUNDS)]
    our, their = map(statistics.median, zip(*rounds, strict=True))
    print(f"{name} in {precision}: {our:,.0f} images/s, baseline {their:,.0f}, {our / their:.2f}x")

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
