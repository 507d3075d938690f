"""Collect the data for the page's run explorer and its plots of sweeps."""

import base64
import shlex
from pathlib import Path
from typing import Any

from repro.config.schema import flatten
from repro.errors import UserError
from repro.report.compare import differing_keys
from repro.report.statistics import t_quantile
from repro.runs.folder import Row
from repro.runs.identity import digest
from repro.runs.measurement import Measurement
from repro.runs.store import Run, Store
from repro.studies.sweep import saved_sweeps

CURVES = ("valid/error", "train/error", "valid/loss", "train/loss", "former_valid/error", "lr")
MOST_POINTS = 150  # a longer curve is thinned for the page


def explorer_data(store: Store) -> dict[str, Any]:
    runs = store.runs()
    # Most settings are the same in most runs, so each run carries only those that are not.
    common = runs[0].settings if runs else {}
    entries = [_entry(run, common, store) for run in runs]
    largest_group = max((len({run.config["seed"] for run in runs}), 2))
    return {
        "common": common,
        "keys": differing_keys(runs),
        "curves": CURVES,
        "t": [t_quantile(degrees) for degrees in range(1, largest_group + 1)],
        "runs": entries,
        "sweeps": [sweep.dump() for sweep in saved_sweeps(store)],
    }


def repeat_command(run: Run) -> str:
    """Build the command that trains a run again.

    It writes to another output folder, because in this one the run is already finished.
    """
    folder = Path(str(run.config.get("output_dir")), "runs", run.id)
    return shlex.join(["repro", "train", "--from", str(folder), "output_dir=repeat"])


def _entry(run: Run, common: dict[str, Any], store: Store) -> dict[str, Any]:
    """Describe one run for the page, with only the settings that differ from `common`."""
    result, settings = run.result, run.settings
    shared = {key: value for key, value in run.deciding_settings.items() if key != "seed"}
    entry = {
        "id": run.id,
        "name": run.name,
        "status": run.status,
        "blew_up": run.blew_up,
        "message": result.get("message") or _faults(run),
        "advice": result.get("advice", []),
        "valid_error": result.get("valid_error"),
        "test_error": result.get("test_error"),
        "group": digest(shared),
        "settings": {
            k: settings.get(k) for k in common | settings if settings.get(k) != common.get(k)
        },
        "provenance": flatten({k: result.get(k) for k in ("parameters", "weights_sha256")})
        | flatten(result.get("provenance", {})),
        "phases": result.get("phases", []),
        "typed": shlex.join(["repro", "train", *run.overrides]),
        "command": repeat_command(run),
    }
    try:
        entry |= _curves(rows := run.folder.rows())
        entry["layers"] = _last_layer_statistics(rows)
        probes = map(Measurement.read, sorted(run.folder.path.glob("probes/[!.]*.json")))
        entry["probes"] = [
            (f"{probe.name}/{key}", _rounded(value))
            for probe in filter(None, probes)
            for key, value in probe.numbers.items()
        ]
        entry["evaluation"] = run.folder.read_json("evaluation.json")
        if (strip := run.folder / "mistakes.png").exists():
            entry["mistakes"] = base64.b64encode(strip.read_bytes()).decode()
    except UserError as error:
        store.skip(str(error))
    return entry


def _faults(run: Run) -> str | None:
    """Say what is wrong with a run although it has completed."""
    blown = "Its training loss blew up, but stayed finite." if run.blew_up else None
    return " ".join(filter(None, (blown, run.result.get("saved_network_fault")))) or None


def _curves(rows: list[Row]) -> dict[str, Any]:
    if not rows:
        return {}
    stride = -(-len(rows) // MOST_POINTS)
    kept = sorted({*range(0, len(rows), stride), len(rows) - 1})
    return {
        "reached": f"{rows[-1]['phase']}, epoch {rows[-1]['epoch']}",
        "epochs": [index + 1 for index in kept],
        "curves": {
            name: [_rounded(rows[index].get(name)) for index in kept]
            for name in CURVES
            if name in rows[0] or name in rows[-1]
        },
    }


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


def _rounded(value: Any) -> float | None:
    return float(f"{value:.4g}") if isinstance(value, int | float) else None
