"""Reads the shipped conf/ files, for the defaults that are chosen after Hydra has composed."""

import functools
from typing import Any

import yaml

from repro.config.paths import CONF


@functools.cache
def read(name: str) -> dict[str, Any]:
    """Load a file of conf/, such as `init/uniform`. The result is shared, so do not edit it."""
    return dict(yaml.load((CONF / f"{name}.yaml").read_bytes(), yaml.CSafeLoader))


def options(group: str) -> set[str]:
    return {path.stem for path in (CONF / group).glob("*.yaml")}


def default_option(group: str) -> str:
    """Return the option that conf/config.yaml chooses in a group."""
    return str(next(entry[group] for entry in read("config")["defaults"][1:] if group in entry))


def section(group: str, option: str | None = None) -> dict[str, Any]:
    """Return the section that an option gives, or else the one that the group's default gives."""
    return dict(read("config").get(group, {}) | read(f"{group}/{option or default_option(group)}"))
