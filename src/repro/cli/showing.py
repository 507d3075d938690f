"""Prints what `repro train` would train: its config, or its network."""

import codecs
import logging
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from repro.compose.composer import Composer
from repro.compose.hydra_settings import HydraSettings
from repro.config.run import RunConfig
from repro.config.schema import flatten
from repro.errors import UserError, suggest
from repro.files import TABLES
from repro.text import columns

log = logging.getLogger(__name__)

MODULE_WIDTH = 100


def print_config(
    composer: Composer, overrides: Sequence[str], part: str, package: str | None
) -> None:
    """Print the `job`'s config, `hydra`'s own or `all`, or only the section called `package`."""
    values: Any = {} if part == "job" else {"hydra": HydraSettings(composer).as_written(overrides)}
    if part != "hydra":
        config = _fitted_to_table(composer.config(overrides, import_targets=False))
        values |= config.dump(exclude_unset=True)
    for key in package.split(".") if package and package != "_global_" else ():
        known = values if isinstance(values, dict) else {}
        if key not in known:
            raise UserError(f"--package: {package} is not in the config. {suggest(key, known)}")
        values = values[key]
    # In another encoding, only YAML's own escapes keep the text readable by a program.
    is_utf8 = codecs.lookup(sys.stdout.encoding or "utf-8").name == "utf-8"
    text = yaml.safe_dump(values, sort_keys=False, allow_unicode=is_utf8)
    print(text.removesuffix("...\n"), end="")  # which ends a document that is a single value


def _fitted_to_table(config: RunConfig) -> RunConfig:
    """Give a table of features the defaults that it is trained with. Some depend on its size."""
    spec = config.dataset.spec()
    path = Path(str(spec.get("path"))).expanduser()
    is_plain = len([key for key in flatten(spec) if key.endswith("_target_")]) == 1  # runs no code
    if spec["_target_"] != "repro.data.custom" or not is_plain or path.suffix.lower() not in TABLES:
        return config
    from repro.training.features import with_feature_defaults  # imports torch
    from repro.training.preparation import load_images

    try:
        return with_feature_defaults(config, load_images(config))
    except UserError as error:
        log.warning("Some defaults depend on the table, and are not filled in. %s", error)
        return config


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
