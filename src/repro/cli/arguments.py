"""Declares and splits the arguments that several commands share."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from repro.launch.stores import take_store as take_store


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
    add_config_dir_argument(parser)


def add_config_dir_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config-dir",
        type=Path,
        metavar="FOLDER",
        help="your own config folder, laid out like conf/. The _target_s in a config folder or a "
        "run are code, which is imported and run: use only those that you trust",
    )


def split_overrides(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Split arguments into plain names and KEY=VALUE overrides."""
    return [a for a in arguments if "=" not in a], [a for a in arguments if "=" in a]
