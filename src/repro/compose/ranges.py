"""Parses the ranges that searches and studies draw from, and writes drawn values as overrides."""

import json
import math
from typing import Any

from hydra.core.override_parser.types import IntervalSweep

from repro.compose.overrides import expand, key_of, parse, quoted
from repro.errors import UserError
from repro.studies.search import Interval

_LITERALS = ("true", "false", "null", "inf", "nan")


def parse_range(override: str) -> Interval | list[Any]:
    """Parse an override whose value is an interval or a list of choices."""
    parsed = parse(override, sweeping=True)
    if parsed.is_discrete_sweep():
        if choices := [values[key_of(override)] for _, values in expand([override])]:
            return choices
        raise UserError(f"{override}: has no values.")
    sweep = parsed.value()
    if not isinstance(sweep, IntervalSweep) or sweep.start is None or sweep.end is None:
        raise UserError(f"{override}: is not an interval or a list.")
    floor = 1 if "log_excess" in sweep.tags else 0 if "log" in sweep.tags else None
    if not (-math.inf if floor is None else floor) < sweep.start < sweep.end < math.inf:
        above = "" if floor is None else f", and both must lie above {floor}"
        raise UserError(f"{override}: the lower end must come first{above}.")
    return Interval(sweep.start, sweep.end, floor, whole=isinstance(sweep.start, int))


def format_override(value: Any) -> str:
    """Write a value so that Hydra's grammar reads it back unchanged."""
    if isinstance(value, str):
        is_word = value.isidentifier() and value.isascii() and value.lower() not in _LITERALS
        return value if is_word else quoted(value)
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{format_override(v)}" for key, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(format_override, value)) + "]"
    return json.dumps(value)
