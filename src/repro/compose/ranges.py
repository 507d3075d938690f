"""The ranges that searches and studies draw from, and drawn values as overrides."""

import json
import math
from typing import Any

from hydra.core.override_parser.types import IntervalSweep

from repro.compose.overrides import expand, key_of, parse, quoted
from repro.errors import UserError
from repro.studies.search import Interval


def parse_range(word: str) -> Interval | list[Any]:
    override = parse(word, sweeping=True)
    if override.is_discrete_sweep():
        if choices := [values[key_of(word)] for _, values in expand([word])]:
            return choices
        raise UserError(f"{word}: has no values.")
    sweep = override.value()
    if not isinstance(sweep, IntervalSweep) or sweep.start is None or sweep.end is None:
        raise UserError(f"{word}: is not an interval or a list.")
    floor = 1 if "log_excess" in sweep.tags else 0 if "log" in sweep.tags else None
    if not (-math.inf if floor is None else floor) < sweep.start < sweep.end < math.inf:
        above = "" if floor is None else f", and lie above {floor}"
        raise UserError(f"{word}: the ends must be in rising order{above}.")
    return Interval(sweep.start, sweep.end, floor, whole=isinstance(sweep.start, int))


def format_override(value: Any) -> str:
    if isinstance(value, str):
        return value if value.isidentifier() and value.isascii() else quoted(value)
    return json.dumps(value, separators=(",", ":"))
