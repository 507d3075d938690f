"""Measure training images a second, beside a baseline written in plain PyTorch.

repro bench
repro bench mnist_mlp cifar10_small trainer.precision=fp32 trainer.threads=1
"""

import argparse

from repro.bench.comparison import compare, matrix_product_peak
from repro.cli.arguments import add_config_arguments, split_overrides
from repro.compose.composer import Composer
from repro.errors import UserError, suggest
from repro.text import columns
from repro.training import hardware

GREY, COLOUR = (1, 28, 28), (3, 32, 32)
NETWORKS = {
    "mnist_mlp": GREY,
    "mnist_cnn": GREY,
    "cifar10_small": COLOUR,
    "cifar10": COLOUR,
    "svhn": COLOUR,
}
HEADER = (
    "network",
    "ours",
    "baseline",
    "baseline is",
    "ratio",
    "rounds",
    "our MB",
    "baseline MB",
    "of peak",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument(
        "--rounds", type=int, default=5, help="timing rounds for each side (default: 5)"
    )
    parser.add_argument(
        "--no-compile", action="store_true", help="do not try the baseline under torch.compile"
    )


def run(args: argparse.Namespace) -> int:
    names, overrides = split_overrides(args.overrides)
    names = names or list(NETWORKS)
    for name in names:
        if name not in NETWORKS:
            raise UserError(f"There is no network '{name}'. {suggest(name, NETWORKS)}")
    if args.rounds < 1:
        raise UserError("--rounds: must be at least 1.")
    composer = Composer(args.config_dir)
    trainer = composer.config(overrides).trainer
    device = hardware.choose_device(trainer.device)
    precision = hardware.choose_precision(trainer.precision, device)
    with hardware.configured(trainer, device):
        peak = matrix_product_peak(device, precision)
        print(f"{hardware.summary(device)}, {precision}. The peak is {peak / 1e9:,.0f} GFLOP/s.")

    rows = []
    for name in names:
        print(f"Timing {name}", flush=True)
        config = composer.config([f"experiment={name}", *overrides]).replace(
            "trainer", precision=precision
        )
        found = compare(config, NETWORKS[name], args.rounds, compile_too=not args.no_compile)
        rows.append(
            [
                name,
                f"{found.ours.speed:,.0f}",
                f"{found.stock.speed:,.0f}",
                found.stock.name,
                f"{found.ours.speed / found.stock.speed:.2f}x",
                "{:.2f} to {:.2f}".format(*found.ratio_range),
                f"{found.ours.memory / 1e6:,.0f}",
                f"{found.stock.memory / 1e6:,.0f}",
                f"{found.ours.speed * found.operations / peak:.0%}",
            ]
        )
    print(f"\n{columns(HEADER, rows)}\n")
    print("Speeds are median images a second. Memory is the peak that training adds to a process.")
    print("'Of peak' counts the plain method's operations, so saving some can pass 100%.")
    return 0
