"""Prints what `repro train` would train: its config, or its network."""

import codecs
import sys
import textwrap
from collections.abc import Sequence
from typing import Any

import yaml

from repro.compose.composer import Composer
from repro.config.run import RunConfig
from repro.errors import UserError, suggest
from repro.text import columns

MODULE_WIDTH = 100


def print_config(
    composer: Composer, overrides: Sequence[str], part: str, package: str | None
) -> None:
    """Print the `job`'s config, `hydra`'s own or `all`, or only the section called `package`."""
    values: Any = {} if part == "job" else {"hydra": composer.hydra_config(overrides)}
    if part != "hydra":
        values |= composer.config(overrides, import_targets=False).dump(exclude_unset=True)
    for key in package.split(".") if package and package != "_global_" else ():
        known = values if isinstance(values, dict) else {}
        if key not in known:
            raise UserError(f"--package: {package} is not in the config. {suggest(key, known)}")
        values = values[key]
    # In another encoding, only YAML's own escapes keep the text readable by a program.
    is_utf8 = codecs.lookup(sys.stdout.encoding or "utf-8").name == "utf-8"
    text = yaml.safe_dump(values, sort_keys=False, allow_unicode=is_utf8)
    print(text.removesuffix("...\n"), end="")  # which ends a document that is a single value


def print_network(config: RunConfig) -> None:
    from repro.launch.network_summary import summarise_network  # imports torch

    network = summarise_network(config)
    rows = [["input", "", _sizes(network.input_shape), "", "", ""]]
    for layer in network.layers:
        rows.append(
            [
                layer.name,
                f"{layer.dropout:g}" if layer.dropout else "",
                _sizes(layer.shape or ()),
                f"{layer.parameters:,}{_frozen(layer.parameters, layer.frozen)}",
                f"{layer.max_norm:g}" if layer.max_norm else "",
                textwrap.shorten(layer.module, MODULE_WIDTH, placeholder=" ...)"),
            ]
        )
    header = ["layer", "dropout before", "output", "parameters", "max-norm", "module"]
    print(f"\n{columns(header, rows)}")
    print(f"\n{network.parameters:,} parameters{_frozen(network.parameters, network.frozen)}.")


def _sizes(shape: Sequence[int]) -> str:
    return " x ".join(map(str, shape))


def _frozen(parameters: int, frozen: int) -> str:
    if not frozen:
        return ""
    return " (frozen)" if frozen == parameters else f" ({frozen:,} frozen)"
