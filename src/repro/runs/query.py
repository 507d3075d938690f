"""Selects and sorts runs by their settings and results."""

import json
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

from repro.config.schema import is_number
from repro.errors import UserError, suggest
from repro.runs.store import Run, Store

_TEST = re.compile(r"([\w./]+)\s*(!=|<=|>=|==|=|<|>)\s*(.*)", re.DOTALL)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def fields(run: Run) -> dict[str, Any]:
    """Return every value of a run that can be filtered, sorted or listed."""
    result = {key: run.result.get(key) for key in ("valid_error", "test_error", "parameters")}
    provenance = {key: run.result.get("provenance", {}).get(key) for key in ("seconds", "ended")}
    own = {"id": run.id, "name": run.name, "status": run.status, "blew_up": run.blew_up}
    return run.settings | result | provenance | own


def select(store: Store, filters: Sequence[str]) -> list[Run]:
    """Return the runs that pass every test among `filters`, such as `seed=0`.

    Any other filter names a run. If some do, only those runs are tested.
    """
    tests = [test for text in filters if (test := _TEST.fullmatch(text))]
    found = [store.find(text, or_published=False) for text in filters if not _TEST.fullmatch(text)]
    named = {folder.path: folder for folder in found}
    runs = [Run.read(folder) for folder in named.values()] if named else store.runs()
    for test in tests:
        _require_known(test[1], runs)
    passes = [(test[1], _predicate(*test.groups())) for test in tests]
    return [run for run in runs if all(holds(fields(run).get(key)) for key, holds in passes)]


def sort(runs: list[Run], key: str, reverse: bool = False) -> list[Run]:
    """Sort runs by a key. Those without it come last, in either direction."""
    _require_known(key, runs)
    valued = [(fields(run).get(key), run) for run in runs]
    present = [pair for pair in valued if pair[0] is not None]
    present.sort(key=lambda p: (0, p[0]) if is_number(p[0]) else (1, str(p[0])), reverse=reverse)
    return [run for _, run in present] + [run for value, run in valued if value is None]


def _predicate(key: str, comparison: str, text: str) -> Callable[[Any], bool]:
    if order := _ORDERS.get(comparison):
        if (threshold := _number(text)) is None:
            raise UserError(f"{key}{comparison}{text}: needs a number, such as 0.02 or 2%.")
        return lambda value: is_number(value) and order(value, threshold)

    def equal(value: Any, wanted: str) -> bool:
        if isinstance(value, list):
            return any(equal(item, wanted) for item in value)
        if is_number(value):
            return bool(value == _number(wanted))
        return wanted == (value if isinstance(value, str) else json.dumps(value))

    return lambda value: (
        any(equal(value, w) for w in (text, *text.split(","))) != (comparison == "!=")
    )


def _require_known(key: str, runs: list[Run]) -> None:
    if runs and not any(key in fields(run) for run in runs):
        raise UserError(f"{key}: no run has this key. {suggest(key, fields(runs[0]))}")


def _number(text: str) -> float | None:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return None
