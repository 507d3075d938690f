"""Collect what the explorer shows of one run when it is opened: curves, probes and provenance."""

import base64
import itertools
import math
from typing import Any

from repro.config.schema import flatten, is_number
from repro.errors import UserError, describe
from repro.report.repeat import repeat_command, repeat_note
from repro.runs import replacement
from repro.runs.folder import Row
from repro.runs.measurement import Measurement
from repro.runs.store import Run, Store

MOST_POINTS = 150  # a longer curve is thinned for the page
LOG_LINES = 40


def run_details(run: Run, store: Store) -> dict[str, Any]:
    """Describe a run. A damaged file is named, and leaves out only what it would have given."""
    result = run.result
    details = {
        "messages": _messages(run),
        "advice": result.get("advice", []),
        "phases": result.get("phases", []),
        "provenance": flatten(
            {"weights_sha256": result.get("weights_sha256")} | result.get("provenance", {})
        ),
        "overrides": run.overrides,
        "command": repeat_command(run),
        "command_note": repeat_note(run),
    }
    for read in (_history, _probes, _evaluation, _log):
        try:
            details |= read(run)
        except (UserError, OSError) as error:
            store.skip(describe(error))
            details["messages"].append(describe(error))
    return details


def _messages(run: Run) -> list[str]:
    """Say why a run did not complete, or what is wrong with it although it did."""
    messages = [run.result.get("message"), run.result.get("saved_network_fault")]
    if run.blew_up:
        messages.append("Its training loss blew up, but stayed finite.")
    if replacement.is_pending(run.folder):
        messages.append("It is being trained again. This result stays until there is a new one.")
    return [str(message) for message in messages if message]


def _history(run: Run) -> dict[str, Any]:
    """Return every metric's curve. Epochs are counted through all the phases."""
    rows = run.folder.rows()
    starts = [i for i, row in enumerate(rows) if not i or row["phase"] != rows[i - 1]["phase"]]
    kept = _rows_to_keep(rows, starts)
    names = dict.fromkeys(
        name
        for index in kept
        for name, value in rows[index].items()
        if is_number(value) and name != "epoch" and not name.startswith("layers/")
    )
    return {
        "epochs": [index + 1 for index in kept],
        "phase_starts": [(index + 1, rows[index]["phase"]) for index in starts],
        "curves": {name: [_rounded(rows[i].get(name), 6) for i in kept] for name in names},
        "layers": _last_layer_statistics(rows),
    }


def _rows_to_keep(rows: list[Row], starts: list[int]) -> list[int]:
    """Thin a history evenly, but keep each phase's ends, its best epoch and its highest loss."""
    kept = set(range(0, len(rows), math.ceil(len(rows) / MOST_POINTS) or 1))
    for start, end in itertools.pairwise([*starts, len(rows)]):
        kept |= {start, end - 1}
        for name, extreme in (("valid/error", min), ("train/loss", max)):
            values = [(rows[i][name], i) for i in range(start, end) if is_number(rows[i].get(name))]
            kept.add(extreme(values, default=(0, start))[1])
    return sorted(kept)


def _last_layer_statistics(rows: list[Row]) -> dict[str, dict[str, float | None]]:
    """Return each layer's statistics from the last epoch that recorded them."""
    layers: dict[str, dict[str, float | None]] = {}
    for row in reversed(rows):
        for key in row:
            if key.startswith("layers/"):
                layer, _, name = key.removeprefix("layers/").partition("/")
                layers.setdefault(layer, {})[name] = _rounded(row[key])
        if layers:
            break
    return layers


def _probes(run: Run) -> dict[str, Any]:
    probes = map(Measurement.read, sorted(run.folder.path.glob("probes/[!.]*.json")))
    numbers = [
        (f"{probe.name}/{key}", _rounded(value))
        for probe in filter(None, probes)
        for key, value in probe.numbers.items()
    ]
    return {"probes": numbers}


def _evaluation(run: Run) -> dict[str, Any]:
    strip = run.folder / "mistakes.png"
    return {
        "evaluation": run.folder.read_json("evaluation.json"),
        "mistakes": base64.b64encode(strip.read_bytes()).decode() if strip.exists() else None,
    }


def _log(run: Run) -> dict[str, Any]:
    """Return the end of the log of a run that has not completed. It has a failure's traceback."""
    if run.status == "completed" or not run.folder.log.exists():
        return {}
    lines = run.folder.log.read_text(encoding="utf-8", errors="replace").splitlines()
    return {"log": "\n".join(lines[-LOG_LINES:])}


def _rounded(value: Any, digits: int = 4) -> float | None:
    return float(f"{value:.{digits}g}") if is_number(value) else None
