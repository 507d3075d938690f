"""Makes the options and modules in the user's config folder available."""

import logging
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import yaml

from repro.config.paths import CONF
from repro.config.schema import normalise
from repro.config.yaml_limits import BeyondLimit, check_limits
from repro.errors import UserError
from repro.files import cache_dir, write_file
from repro.runs.identity import digest

log = logging.getLogger(__name__)

_YAML_FILES = "[!.]*.[yY]*[mM][lL]"


def make_importable(config_dir: Path | None) -> None:
    """Let a `_target_` name a module in the current folder or in the user's config folder."""
    folders = [Path.cwd(), *([config_dir.resolve()] if config_dir else [])]
    sys.path += [str(folder) for folder in folders if str(folder) not in sys.path]


@dataclass(frozen=True)
class UserFile:
    path: Path
    group: str
    text: str

    @property
    def package(self) -> str:
        """The dotted key under which the file's keys are put. It is empty for the whole config."""
        line = re.match(r"# *@package +(\S+)", _package_first(self.text, self.group))
        package = line[1] if line else self.group
        return package.replace("_group_", self.group).removeprefix("_global_").lstrip(".")


class UserFolder:
    """The user's options, with a copy of them in the cache in the form that Hydra needs.

    Hydra ignores `.yml` files, and misses `# @package` behind a byte order mark.
    """

    def __init__(self, path: Path) -> None:
        if not path.is_dir():
            raise UserError(f"--config-dir: {path} is not a folder.")
        self.path = path
        self.files: dict[str, UserFile] = {}  # by GROUP/OPTION
        self.broken: dict[str, str] = {}  # likewise: the error to raise if the option is chosen
        for group in ("hydra", *(folder.name for folder in CONF.glob("*/"))):
            for file in sorted((path / group).rglob(_YAML_FILES)):
                self._add(file, group)
        if (path / "config.yaml").is_file() and path.resolve() != CONF.resolve():
            log.warning(
                "%s is not read. Put its settings in %s, and give experiment=NAME.",
                path / "config.yaml",
                path / "experiment/NAME.yaml",
            )
        texts = {f"{name}.yaml": _package_first(f.text, f.group) for name, f in self.files.items()}
        copy = cache_dir() / "options" / digest(texts)  # where a cluster's nodes can see it too
        copy.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            write_file(copy / name, text)
        self.copy = copy.resolve()

    def files_used(self, overrides: Iterable[str]) -> list[UserFile]:
        """List the files that the overrides choose, followed by those that their defaults name."""
        used = [
            file
            for override in reversed(list(overrides))
            for name in _options_in(override)
            if (file := self.files.get(name))
        ]
        for file in used:  # the list grows
            defaults = re.search(r"^defaults:.*(\n[ \t#-].*|\n)*", file.text, re.MULTILINE)
            words = re.findall(r"[\w.-]+", defaults[0] if defaults else "")
            used += [
                other
                for other in self.files.values()
                if other.path.stem in words
                and other.group in (file.group, *words)
                and other not in used
            ]
        return used

    def why_missing(self, name: str) -> str | None:
        """Explain why there is no option GROUP/OPTION, if a file seems to be meant for it."""
        if name in self.broken:
            return self.broken[name]
        right = self.path / f"{name}.yaml"
        for file in sorted([*self.path.glob("*.*"), *self.path.glob("*/*.*")]):
            is_option = any(file == known.path for known in self.files.values())
            stem, _, suffixes = file.name.partition(".")
            if (
                stem == right.stem
                and re.match("ya?ml|txt|json", suffixes.lower())
                and not is_option
            ):
                return f"{file}: is not read as an option. Move it to {right}."
        return None

    def _add(self, path: Path, group: str) -> None:
        name = path.relative_to(self.path).with_suffix("").as_posix()
        try:
            file = UserFile(path, group, _read(path, name))
        except UserError as error:
            if group != "study" and path.suffix.islower():
                raise
            self.broken[name] = str(error)
            return
        if other := self.files.get(name):
            log.warning("%s is not read, since %s has the same name. Rename one.", other.path, path)
        self.files[name] = file


def _options_in(override: str) -> list[str]:
    """Return the options, each as GROUP/OPTION, that an override would choose."""
    key, _, value = override.lstrip("+").partition("=")
    group = key.partition("@")[0].removeprefix("architecture.")
    return [f"{group}/{option.strip()}" for option in value.strip("[]'\"").split(",")]


def _read(path: Path, name: str) -> str:
    """Return the text of the option GROUP/OPTION. Raises UserError if Hydra cannot use it."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        check_limits(text)
        values = yaml.safe_load(text)
    except BeyondLimit as error:
        raise UserError(f"{path}: {error}") from error
    except yaml.MarkedYAMLError as error:
        raise UserError(f"{path}: is not YAML. {_syntax_error(error, text)}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise UserError(f"{path}: is not YAML in UTF-8. {error}") from error
    if values is None and name.startswith("experiment/"):
        raise UserError(f"{path}: is empty. Give it the keys that it changes.")
    shipped = CONF / f"{name}.yaml"
    # A copy is harmless, even if it is from a release with other comments or fewer null keys.
    if shipped.exists() and normalise(yaml.safe_load(shipped.read_bytes())) != normalise(values):
        raise UserError(f"{path}: a shipped option has this name, and would win. Rename it.")
    return text


def _syntax_error(error: yaml.MarkedYAMLError, text: str) -> str:
    """Say where the parser stopped, and name the usual cause."""
    mark = error.context_mark if "expected ':'" in str(error.problem) else error.problem_mark
    number = mark.line if mark else 0
    line = "".join(text.split("\n")[number : number + 1])
    if "\t" in line or "\xa0" in line:
        remedy = "Use spaces, not tabs or no-break spaces."
    elif "escape" in str(error.problem):
        remedy = "Put text that holds a backslash in single quotes."
    else:
        remedy = (
            "Check the indentation and brackets up to there, write KEY: VALUE with a space, "
            "and quote text that holds a colon."
        )
    return f"Line {number + 1}: {error.problem}. {remedy}"


def _package_first(text: str, group: str) -> str:
    """Put `# @package` on the first line, where Hydra looks for it.

    An experiment or a budget always needs that line, so it is added if it is missing.
    """
    line = re.search(r"^# *@package .*", text, re.MULTILINE)
    if line:
        return f"{line[0]}\n{text}" if line.start() else text
    return f"# @package _global_\n{text}" if group in ("experiment", "budget") else text
