"""Time the options of the training step against an experiment's own recipe.

    python scripts/bench_options.py experiment=cifar10_small trainer.threads=1

The variants take turns in one process. On a CPU, the clock is the process's CPU time.
"""

import statistics
import sys
import time

from repro.bench.timing import TimedLoop
from repro.compose.composer import Composer
from repro.training.hardware import choose_device, choose_precision

VARIANTS = [
    "",
    "optimizer=adamw trainer.ema=0.999 trainer.clip_norm=1 loss.label_smoothing=0.1",
    "augment=mixup",
    "loss=adversarial",
    "loss=adversarial optimizer=adamw trainer.ema=0.999",
    "optimizer=muon",
    "trainer.precision=fp32",
]
ROUNDS, TURN_SECONDS = 7, 0.3


def main(overrides: list[str]) -> None:
    composer, loops = Composer(), {}
    trainer = composer.config(overrides).trainer
    device = choose_device(trainer.device)
    precision = choose_precision(trainer.precision, device)
    clock = time.process_time if device.type == "cpu" else time.perf_counter
    for variant in VARIANTS:
        config = composer.config([*overrides, f"trainer.precision={precision}", *variant.split()])
        shape = (1, 28, 28) if "mnist" in config.origin.presets["dataset"] else (3, 32, 32)
        loop = TimedLoop(config, shape, classes=10)
        loop.images_per_second(5 if device.type == "cuda" else 1)  # this captures any graph
        batches = max(2, round(TURN_SECONDS * loop.images_per_second(1) / trainer.batch_size))
        loops[variant] = loop, batches

    seconds: dict[str, list[float]] = {variant: [] for variant in VARIANTS}
    for _ in range(ROUNDS):
        for variant, (loop, batches) in loops.items():
            started = clock()
            loop.images_per_second(batches)
            seconds[variant].append((clock() - started) / batches)

    print(f"On {device} in {precision}: an update's time, and the share of the speed that is kept")
    for variant, times in seconds.items():
        shares = [recipe / own for recipe, own in zip(seconds[""], times, strict=True)]
        print(
            f"{1000 * statistics.median(times):8.2f} ms  {statistics.median(shares):4.0%} "
            f"({min(shares):.0%} to {max(shares):.0%})  {variant or 'the recipe'}"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
