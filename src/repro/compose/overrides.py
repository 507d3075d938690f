"""Parses KEY=VALUE overrides with Hydra's grammar, and expands them into the jobs of a sweep."""

import functools
import itertools
import math
import re
import shlex
from collections.abc import Iterable, Sequence
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString, RangeSweep
from hydra.errors import HydraException

from repro.config.schema import normalise
from repro.config.yaml_limits import MAX_DEPTH
from repro.errors import UserError

MAX_JOBS = 100_000  # in a sweep, a study or a stage of a search

# The values of these keys are always text. Hydra's grammar would refuse or reinterpret a path or
# name such as José, a(1) or 007.
_TEXT_KEYS = (
    "data_dir",
    "output_dir",
    "dataset.path",
    "init.run",
    "name",
    "wandb.project",
    "wandb.entity",
    "wandb.group",
    "dataset.label",
)


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def quote_text(override: str, sweeping: bool = False) -> str:
    """Quote the value if its key always takes text, so that Hydra leaves it as it was typed."""
    key, equals, value = override.partition("=")
    is_literal = value in ("", "null") or value[0] == value[-1] in "'\""
    swept = sweeping and "," in value and key_of(override) in ("dataset.path", "init.run")
    if equals and key_of(override) in _TEXT_KEYS and not (is_literal or swept):
        return f"{key}={quoted(value)}"
    return override


@functools.lru_cache(maxsize=4096)
def parse(override: str, sweeping: bool = False) -> Override:
    text = quote_text(override, sweeping)
    unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "", text)
    depths = itertools.accumulate((c in "[{(") - (c in "]})") for c in unquoted)
    if max(depths, default=0) + key_of(text).count(".") > MAX_DEPTH:
        raise UserError(
            f"{key_of(text)[:80]}: is nested more than {MAX_DEPTH} levels deep, which is the limit."
        )
    try:
        return OverridesParser.create().parse_overrides([text])[0]
    except HydraException as error:
        raise UserError(
            f"Cannot read '{override}' ({str(error).splitlines()[0]}). Write KEY=VALUE, and put "
            "quotes that reach the program around unusual characters: KEY=\"'VALUE'\"."
        ) from error


def is_swept(override: str) -> bool:
    """Whether an override gives several values of one of a run's settings."""
    return not is_for_hydra(override) and parse(override).is_sweep_override()


def is_for_hydra(override: str) -> bool:
    return key_of(override).startswith(("hydra.", "hydra/"))


def take(overrides: Sequence[str], key: str) -> tuple[Any, list[str]]:
    """Return the last value given for `key`, or None, and the other overrides."""
    values = [parse(override).value() for override in overrides if key_of(override) == key]
    return values[-1] if values else None, [
        override for override in overrides if key_of(override) != key
    ]


def expand(overrides: Sequence[str]) -> list[tuple[list[str], dict[str, Any]]]:
    """Expand a sweep into jobs. Each is a list of overrides, with the swept keys' values."""
    check_job_count(count := count_jobs(overrides), "The sweep")
    if not count:
        return []
    options, swept = {}, set()
    for override in {o.partition("=")[0]: o for o in overrides}.values():  # a key's last one counts
        parsed, key = parse(override, sweeping=True), override.partition("=")[0]
        if not parsed.is_sweep_override():
            options[key] = [override]
            swept.discard(key_of(key))
        elif parsed.is_discrete_sweep():
            options[key] = [f"{key}={value}" for value in parsed.sweep_string_iterator()]
            swept.add(key_of(key))
        else:
            raise UserError(
                f"{key}: an interval is for `repro search`. A sweep takes a list: a,b,c."
            )
    values = {
        choice: normalise(parse(choice).value())
        for choices in options.values()
        for choice in choices
        if key_of(choice) in swept
    }
    return [
        (list(job), {key_of(override): values[override] for override in job if override in values})
        for job in itertools.product(*options.values())
    ]


def count_jobs(overrides: Sequence[str]) -> int:
    counts = {o.partition("=")[0]: _count(parse(o, sweeping=True)) for o in overrides}
    return math.prod(counts.values())


def check_job_count(count: int, subject: str) -> None:
    if count > MAX_JOBS:
        raise UserError(
            f"{subject} has {count:,} jobs, and the limit is {MAX_JOBS:,}. Give fewer values, "
            "split it into several commands, or sample the values with `repro search`."
        )


def _count(override: Override) -> int:
    """Count the values of an override. A range is not written out for this."""
    if not override.is_discrete_sweep():
        return 1
    override.config_loader = GlobalHydra.instance().config_loader()  # for glob(*)
    sweep = override.value()
    if not isinstance(sweep, RangeSweep):
        return len(list(override.sweep_iterator()))
    try:
        return max(0, math.ceil(((sweep.stop or 0) - (sweep.start or 0)) / sweep.step))
    except (ArithmeticError, ValueError) as error:
        raise UserError(
            f"{override.input_line}: a range needs finite ends and a step other than 0."
        ) from error


def command_line(command: str, arguments: Iterable[str]) -> str:
    """Write a `repro` command so that it can be pasted into a shell."""
    return shlex.join(["repro", *command.split(), *arguments])
