"""Finds the output folder that a command's arguments name, without composing a config."""

from collections.abc import Sequence

import yaml

from repro.config.paths import CONF
from repro.runs.store import Store


def take_store(arguments: Sequence[str], default: str | None = None) -> tuple[Store, list[str]]:
    """Return the store that `output_dir=` names, or the default one, and the other arguments."""
    given = [a.partition("=")[2].strip("'\"") for a in arguments if a.startswith("output_dir=")]
    default = default or yaml.safe_load((CONF / "config.yaml").read_bytes())["output_dir"]
    others = [a for a in arguments if not a.startswith("output_dir=")]
    return Store(given[-1] if given else default), others
