"""The arguments that several commands share."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import yaml

from repro.compose.paths import CONF
from repro.runs.store import Store


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
    add_config_dir_argument(parser)


def add_config_dir_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config-dir", type=Path, metavar="FOLDER", help="your own options, laid out like conf/"
    )


def take_store(words: Sequence[str]) -> tuple[Store, list[str]]:
    """The store that `output_dir=` names, or the default one, and the other words."""
    given = [
        word.partition("=")[2].strip("'\"") for word in words if word.startswith("output_dir=")
    ]
    root = given[-1] if given else yaml.safe_load((CONF / "config.yaml").read_bytes())["output_dir"]
    return Store(root), [word for word in words if not word.startswith("output_dir=")]
