"""Measure training images a second, beside a baseline written in plain PyTorch.

repro bench
repro bench mnist_mlp cifar10_small trainer.precision=fp32 trainer.threads=1
"""

import argparse

from repro.bench.comparison import check_comparable, compare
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
    configs = {name: composer.config([f"experiment={name}", *overrides]) for name in names}
    for config in configs.values():
        check_comparable(config)
    trainer = composer.config(overrides).trainer
    device = hardware.choose_device(trainer.device)
    precision = hardware.choose_precision(trainer.precision, device)
    with hardware.configured(trainer, device):
        print(f"{hardware.summary(device)}, {precision}")

    rows = []
    for name, config in configs.items():
        print(f"Timing {name}", flush=True)
        config = config.replace("trainer", precision=precision)
        found = compare(config, NETWORKS[name], args.rounds, compile_too=not args.no_compile)
        rows.append(
            [
                name,
                f"{found.ours.speed:,.0f}",
                f"{found.baseline.speed:,.0f}",
                found.baseline.name,
                f"{found.ours.speed / found.baseline.speed:.2f}x",
                "{:.2f} to {:.2f}".format(*found.ratio_range),
                f"{found.ours.memory / 1e6:,.0f}",
                f"{found.baseline.memory / 1e6:,.0f}",
            ]
        )
    print(f"\n{columns(HEADER, rows)}\n")
    print("Speeds are median images a second. Memory is the peak that training adds to a process.")
    return 0
