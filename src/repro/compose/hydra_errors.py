"""Turns Hydra's and OmegaConf's errors into short messages that name the key."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import yaml
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from repro.config.paths import CONF
from repro.config.schema import flatten
from repro.errors import UserError, suggest


@contextmanager
def as_user_errors(overrides: Sequence[str], config: Callable[[], Any]) -> Iterator[None]:
    """Raise a failure to compose as a UserError.

    If a key is misspelt, `config` is called to find the keys that do exist.
    """
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        message = str(error).split("Config search path")[0].strip()
        cause = str(error.__cause__ or error.__context__ or "").split("\n")[0]
        if isinstance(error, MissingConfigException) and error.missing_cfg_file:
            group, _, option = error.missing_cfg_file.rpartition("/")
            # Hydra lists no options for a group that takes several, such as `probes`.
            options = error.options or [path.stem for path in (CONF / group).glob("*.yaml")]
            message = f"{group}: there is no option '{option}'. {suggest(option, options)}"
        elif unknown := re.match(r"Could not override '([^'/]+)'", message):
            message = _unknown_key(unknown[1], config())
        elif key := re.search(r"Key '(\w+)' not in 'BasicLauncherConf'", f"{message} {cause}"):
            message = (
                f"hydra.launcher.{key[1]}: no launcher is chosen. Give hydra/launcher=NAME with an "
                "override, or `- override /hydra/launcher: NAME` under `defaults:` with a file."
            )
        elif cause and cause not in message:
            message += f" ({cause})"
        raise UserError(message or f"Cannot compose {' '.join(overrides)}") from error


def to_dict(config: Any) -> dict[str, Any]:
    """Convert a config to a plain dict, resolving its interpolations."""
    if not isinstance(config, DictConfig):
        raise UserError("A config file must hold keys and values, not a list.")
    try:
        values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    except MissingMandatoryValue as error:
        key = error.full_key
        raise UserError(f"{key}: has no value. Give it as {key}=VALUE.") from error
    except OmegaConfBaseException as error:
        raise UserError(f"{error.full_key}: {str(error).splitlines()[0]}") from error
    return dict(values)


def _unknown_key(key: str, config: Any) -> str:
    paths = [leaf.split(".") for leaf in flatten(config)]
    known = {".".join(path[: n + 1]) for path in paths for n in range(len(path))}
    section = key.rpartition(".")[0]
    if options := _options_with(key):
        hint = f"It comes with {' or '.join(options)}."
    elif same_end := sorted(k for k in known if k.endswith(f".{key}")):
        hint = f"Did you mean '{same_end[0]}'?"
    else:
        hint = suggest(key, {k for k in known if k.rpartition(".")[0] == section} or known)
    if f"{section}._target_" in known:
        hint += f" A further argument of its _target_ is added with +{key}=VALUE."
    return f"{key}: there is no such key. {hint}"


def _options_with(key: str) -> list[str]:
    """List the shipped options that have a key GROUP.NAME, as the overrides that choose them."""
    group, _, name = key.partition(".")
    return [
        f"{group}={path.stem}"
        for path in sorted((CONF / group).glob("*.yaml"))
        if name in (yaml.safe_load(path.read_bytes()) or {})
    ]
