"""KEY=VALUE words, between the shell and Hydra's grammar."""

import functools
import itertools
import shlex
from collections.abc import Iterable, Sequence
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from repro.config.schema import normalise
from repro.errors import UserError

# Hydra's grammar refuses or reinterprets many a path or name, such as José, a(1) and 007.
_TEXT_KEYS = (
    "data_dir",
    "output_dir",
    "dataset.path",
    "name",
    "wandb.project",
    "wandb.entity",
    "wandb.group",
)


def key_of(word: str) -> str:
    return word.partition("=")[0].lstrip("+~")


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def protect(word: str, sweeping: bool = False) -> str:
    """Quote a value that is text whatever it looks like."""
    key, equals, value = word.partition("=")
    as_meant = value in ("", "null") or value[0] == value[-1] in "'\""
    swept = sweeping and "," in value and key_of(word) == "dataset.path"
    if equals and key_of(word) in _TEXT_KEYS and not (as_meant or swept):
        return f"{key}={quoted(value)}"
    return word


@functools.lru_cache(maxsize=4096)
def parse(word: str, sweeping: bool = False) -> Override:
    try:
        return OverridesParser.create().parse_overrides([protect(word, sweeping)])[0]
    except HydraException as error:
        raise UserError(
            f"Cannot read '{word}' ({str(error).splitlines()[0]}). Write KEY=VALUE, and put "
            "quotes that reach the program around unusual characters: KEY=\"'VALUE'\"."
        ) from error


def is_for_hydra(word: str) -> bool:
    return key_of(word).startswith(("hydra.", "hydra/"))


def take(words: Sequence[str], key: str) -> tuple[Any, list[str]]:
    """The last value given for `key`, or None, and the other words."""
    values = [parse(word).value() for word in words if key_of(word) == key]
    return values[-1] if values else None, [word for word in words if key_of(word) != key]


def expand(words: Sequence[str]) -> list[tuple[list[str], dict[str, Any]]]:
    """Each job of a sweep: its overrides, and the values of the swept keys."""
    options, swept = {}, set()
    for word in words:
        override, key = parse(word, sweeping=True), word.partition("=")[0]
        if not override.is_sweep_override():
            options[key] = [word]
            swept.discard(key_of(key))
        elif override.is_discrete_sweep():
            override.config_loader = GlobalHydra.instance().config_loader()  # for glob(*)
            options[key] = [f"{key}={value}" for value in override.sweep_string_iterator()]
            swept.add(key_of(key))
        else:
            raise UserError(
                f"{key}: an interval is for `repro search`. A sweep takes a list: a,b,c."
            )
    values = {
        w: normalise(parse(w).value()) for ws in options.values() for w in ws if key_of(w) in swept
    }
    return [
        (list(job), {key_of(word): values[word] for word in job if word in values})
        for job in itertools.product(*options.values())
    ]


def command_line(command: str, words: Iterable[str]) -> str:
    return shlex.join(["repro", *command.split(), *words])
