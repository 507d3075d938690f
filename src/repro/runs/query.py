"""Selects and sorts runs by their settings and results.

The report's explorer has the same grammar, in report/page/filter.js. Both are tested on the
examples in tests/runs/filter_examples.yaml.
"""

import json
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from repro.config.schema import is_number
from repro.errors import UserError, suggest
from repro.runs.applied import applied_layers
from repro.runs.store import Run, Store

_TEST = re.compile(r"([\w./]+)\s*(!=|<=|>=|==|=|<|>)\s*(.*)", re.DOTALL)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def fields(run: Run) -> dict[str, Any]:
    """Return every value of a run that can be filtered, sorted or listed."""
    result = {key: run.result.get(key) for key in ("valid_error", "test_error", "parameters")}
    provenance = {key: run.result.get("provenance", {}).get(key) for key in ("seconds", "ended")}
    own = {"id": run.id, "name": run.name, "status": run.status, "blew_up": run.blew_up}
    return run.settings | applied_layers(run) | result | provenance | own


def select(
    store: Store,
    filters: Sequence[str],
    studies_by_run: Callable[[Store], dict[str, list[str]]],
    by_name: bool = True,
) -> list[Run]:
    """Return the runs that pass every test among `filters`, such as `seed=0` or `lr<0.1`.

    Any other filter names a run, by its folder or the start of its id. If some do, only those runs
    are tested. A word that does neither must be part of a run's name. Without `by_name` it is
    an error, so that a mistyped id cannot select other runs.

    The key `study` stands for the studies that use a run, which `studies_by_run` looks up by id.
    """
    tests = [test for text in filters if (test := _TEST.fullmatch(text))]
    words = [text for text in filters if not _TEST.fullmatch(text)]
    references = [word for word in words if not by_name or _names_a_run(store, word)]
    found = [store.find(word, or_published=False) for word in references]
    named = {folder.path: folder for folder in found}
    runs = [Run.read(folder) for folder in named.values()] if named else store.runs()
    in_name = [word for word in words if word not in references]
    for word in in_name:
        if not any(word.lower() in run.name.lower() for run in runs):
            raise UserError(
                f"'{word}' is neither a run's folder nor the start of an id or part of a name in "
                f"{store.root / 'runs'}. List the runs with `repro runs`, or give "
                "output_dir=FOLDER."
            )
    keys = [test[1] if test[1] == "study" else full_key(test[1], runs) for test in tests]
    passes = [(key, _predicate(*test.groups())) for key, test in zip(keys, tests, strict=True)]
    studies = studies_by_run(store) if "study" in keys else {}

    def value(run: Run, key: str) -> Any:
        return studies.get(run.id, []) if key == "study" else fields(run).get(key)

    return [
        run
        for run in runs
        if all(word.lower() in run.name.lower() for word in in_name)
        and all(holds(value(run, key)) for key, holds in passes)
    ]


def sort(runs: list[Run], key: str, reverse: bool = False) -> list[Run]:
    """Sort runs by a key. Those without it come last, in either direction."""
    key = full_key(key, runs)
    valued = [(fields(run).get(key), run) for run in runs]
    present = [pair for pair in valued if pair[0] is not None]
    present.sort(key=lambda p: (0, p[0]) if is_number(p[0]) else (1, str(p[0])), reverse=reverse)
    return [run for _, run in present] + [run for value, run in valued if value is None]


def full_key(key: str, runs: Sequence[Run]) -> str:
    """Return the key that `key` is, or is the end of: `lr` stands for `optimizer.lr`.

    Of several that end so, the one with the fewest dots is meant. Raises UserError if there is no
    such key, or if there is a tie.
    """
    if not runs or any(key in fields(run) for run in runs):
        return key
    known = {name for run in runs for name in fields(run)}
    if not (longer := [name for name in known if name.endswith(f".{key}")]):
        raise UserError(f"{key}: no run has this key. {_suggest_key(key, known)}")
    fewest = min(name.count(".") for name in longer)
    meant = sorted(name for name in longer if name.count(".") == fewest)
    if len(meant) > 1:
        raise UserError(f"{key}: could be {' or '.join(meant)}. Give the whole key.")
    return meant[0]


def _suggest_key(key: str, known: Iterable[str]) -> str:
    """Suggest a whole key, or if `key` has no dot, a key's last part."""
    return suggest(key, known if "." in key else {name.rpartition(".")[2] for name in known})


def _names_a_run(store: Store, word: str) -> bool:
    with suppress(OSError, RuntimeError):  # it is too long for a path, or ~ names no user
        if Path(word, "config.yaml").expanduser().is_file():
            return True
    return any(run_id.startswith(word) for run_id in store.ids())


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
        return wanted == value if isinstance(value, str) else wanted.lower() == json.dumps(value)

    return lambda value: (
        any(equal(value, w) for w in (text, *text.split(","))) != (comparison == "!=")
    )


def _number(text: str) -> float | None:
    try:
        # Without the rounding, 1.08% would be 0.010800000000000002, and equal to no error.
        return float(f"{float(text[:-1]) / 100:.15g}") if text.endswith("%") else float(text)
    except ValueError:
        return None
