"""Lists the config groups and their options, each with a line from its file. Imports no Hydra."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import yaml

from repro.compose.user_folder import UserFolder
from repro.config.paths import CONF, in_natural_order
from repro.errors import UserError, suggest

# What each group chooses, in the order in which they are listed.
GROUPS = {
    "study": "the runs and claims behind a table or figure",
    "experiment": "a whole recipe, with an option from each of the other groups",
    "budget": "how much of the recipe to run",
    "dataset": "the data",
    "split": "which training examples are held out for validation",
    "preprocess": "what is done once to every example",
    "augment": "the random changes to each training batch",
    "architecture": "the network's layers",
    "activation": "the hidden layers' activation function",
    "init": "the initial weights",
    "loss": "what training minimises",
    "optimizer": "the optimizer and its initial learning rate",
    "schedule": "how the learning rate changes",
    "protocol": "early stopping, and what follows it",
    "trainer": "the batch size",
    "probes": "measurements of the network, which do not change the run",
    "search": "the stages and ranges of `repro search`",
}
_USAGE = {
    "study": "repro study NAME",
    "activation": "architecture.activation=NAME",
    "probes": "probes=[NAME,...]",
}


@dataclass(frozen=True)
class Option:
    name: str
    text: str
    is_default: bool = False
    is_own: bool = False  # whether it comes from the user's config folder
    error: str | None = None  # why the user's file cannot be used

    @property
    def summary(self) -> str:
        """The file's `title`, or else its opening comment, or else its `_target_`."""
        if self.error:
            return f"Cannot be used. {' '.join(self.error.split())}"
        values = yaml.load(self.text, yaml.CSafeLoader)
        values = values if isinstance(values, dict) else {}
        found = values.get("title") or _opening_comment(self.text) or values.get("_target_", "")
        return " ".join(str(found).split())


@dataclass(frozen=True)
class Group:
    name: str
    options: dict[str, Option]

    @property
    def summary(self) -> str:
        return GROUPS.get(self.name, "")

    @property
    def usage(self) -> str:
        """What to type in order to choose an option."""
        return _USAGE.get(self.name, f"{self.name}=NAME")


def group_names() -> list[str]:
    folders = sorted(folder.name for folder in CONF.iterdir() if folder.is_dir())
    return [name for name in dict.fromkeys([*GROUPS, *folders]) if name in folders]


class Catalog:
    """The shipped options, and those in the user's config folder."""

    def __init__(self, config_dir: Path | None = None) -> None:
        own = UserFolder(config_dir) if config_dir is not None else None
        defaults = _defaults()
        self.groups = {name: _read_group(name, defaults.get(name), own) for name in group_names()}

    def group(self, name: str) -> Group:
        """Find a group by its name, which may be in the plural."""
        for spelling in (name, name.removesuffix("s"), re.sub("ies$", "y", name)):
            with suppress(KeyError):
                return self.groups[spelling]
        paths = [f"{group.name}/{name}" for group in self.groups.values() if name in group.options]
        hint = f"Did you mean {' or '.join(paths)}?" if paths else suggest(name, self.groups)
        raise UserError(f"There is no group '{name}'. {hint}")

    def option(self, group: str, name: str) -> Option:
        options = self.group(group).options
        if not (option := options.get(name) or options.get(re.sub(r"\.ya?ml$", "", name))):
            raise UserError(f"{group}: there is no option '{name}'. {suggest(name, options)}")
        if option.error:
            raise UserError(option.error)
        return option


def _read_group(group: str, default: object, own: UserFolder | None) -> Group:
    options, prefix = {}, f"{group}/"
    if own:
        texts = {key: file.text for key, file in own.files.items()}
        for key in (key for key in own.broken | texts if key.startswith(prefix)):
            name = key.removeprefix(prefix)
            options[name] = Option(name, texts.get(key, ""), is_own=True, error=own.broken.get(key))
    for path in (CONF / group).glob("*.yaml"):
        options[path.stem] = Option(path.stem, path.read_text("utf-8"), path.stem == default)
    return Group(group, {name: options[name] for name in in_natural_order(options)})


def _defaults() -> dict[str, object]:
    """Return the option that conf/config.yaml chooses in each group."""
    config = yaml.load((CONF / "config.yaml").read_bytes(), yaml.CSafeLoader)
    entries = [entry for entry in config["defaults"] if isinstance(entry, dict)]
    chosen = {group: option for entry in entries for group, option in entry.items()}
    return chosen | {"activation": config["architecture"]["activation"]}


def _opening_comment(text: str) -> str:
    """Return the comment at the top of a file, up to the first line that ends a sentence."""
    lines: list[str] = []
    for line in text.lstrip().splitlines():
        if not line.startswith("#") or (lines and not line.strip("# ")):
            break
        if not re.match(r"# *@package", line):
            lines.append(line.lstrip("# "))
            if line.rstrip().endswith("."):
                break
    return " ".join(lines)
