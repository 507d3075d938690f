"""Makes the options and modules in the user's config folder available."""

import re
import sys
from pathlib import Path

import yaml

from repro.compose.paths import CONF
from repro.errors import UserError
from repro.files import cache_dir, write_file
from repro.runs.identity import digest


def make_importable(config_dir: Path | None) -> None:
    """Let a `_target_` name a module in the current folder or in the user's config folder."""
    folders = [Path.cwd(), *([config_dir.resolve()] if config_dir else [])]
    sys.path += [str(folder) for folder in folders if str(folder) not in sys.path]


def plain_copy(config_dir: Path) -> Path:
    """Copy the user's options to the cache in the form that Hydra needs, and return the copy.

    Hydra ignores `.yml` files, and misses `# @package` behind a byte order mark.
    """
    if not config_dir.is_dir():
        raise UserError(f"--config-dir: {config_dir} is not a folder.")
    texts = {}
    for group in ("hydra", *(path.name for path in CONF.glob("*/"))):
        for path in sorted((config_dir / group).rglob("[!.]*.y*ml")):
            name = path.relative_to(config_dir).with_suffix(".yaml")
            try:
                text = path.read_text(encoding="utf-8-sig")
                values = yaml.safe_load(text)
            except (yaml.YAMLError, UnicodeError) as error:
                raise UserError(f"{path}: is not YAML in UTF-8. {error}") from error
            if values is None and group == "experiment":
                raise UserError(f"{path}: is empty. Give it the keys that it changes.")
            if (CONF / name).exists() and (CONF / name).read_text(encoding="utf-8") != text:
                raise UserError(
                    f"{path}: a shipped option has this name, and would win. Rename it."
                )
            texts[str(name)] = _package_first(text, group)
    copy = cache_dir() / "options" / digest(texts)  # where a cluster's nodes can see it too
    copy.mkdir(parents=True, exist_ok=True)
    for file, text in texts.items():
        write_file(copy / file, text)
    return copy.resolve()


def _package_first(text: str, group: str) -> str:
    """Put `# @package` on the first line, where Hydra looks for it.

    An experiment or a budget always needs that line, so it is added if it is missing.
    """
    line = re.search(r"^# *@package .*", text, re.MULTILINE)
    if line:
        return f"{line[0]}\n{text}" if line.start() else text
    return f"# @package _global_\n{text}" if group in ("experiment", "budget") else text
