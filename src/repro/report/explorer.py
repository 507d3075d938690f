"""Write the data of the run explorer: an index of the runs, and their details.

The data are scripts, because a page that is opened from file:// may load a script but may not
fetch JSON. The index has what the list needs. Details are loaded when a run is drawn or opened,
which keeps the page quick however many runs there are.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from repro.errors import UserError
from repro.files import write_file
from repro.report.compare import differing_keys
from repro.report.run_details import run_details
from repro.report.statistics import t_quantile
from repro.runs.identity import decides_result, digest
from repro.runs.query import fields
from repro.runs.store import Run, Store
from repro.studies.plan import saved_plans
from repro.studies.sweep import saved_sweeps

FOLDER = "explorer"  # beside runs.html
RUNS_IN_A_FILE = 25
# The fields that each run's entry holds itself. The others are mostly shared with other runs.
OWN_FIELDS = (
    "id", "name", "seed", "status", "blew_up",
    "valid_error", "test_error", "parameters", "seconds", "ended",
)  # fmt: skip


def write_explorer(folder: Path, store: Store) -> None:
    """Write the files that `folder`/runs.html loads, and delete those of an earlier report."""
    runs, index, names = store.runs(), RunIndex(), {"index.js"}
    entries = []
    for start in range(0, len(runs), RUNS_IN_A_FILE):
        some = runs[start : start + RUNS_IN_A_FILE]
        script = details_script(some, store)
        # A file is named after its content, so a browser's cache cannot hold an old one.
        names.add(name := f"{digest(script)}.js")
        if not (folder / FOLDER / name).exists():
            write_file(folder / FOLDER / name, script)
        entries += [index.entry(run, name) for run in some]
    content = index.content(entries, differing_keys(runs), collections(store), store)
    write_file(folder / FOLDER / "index.js", index_script(content))
    for path in (folder / FOLDER).glob("[!.]*.js"):
        if path.name not in names:
            path.unlink(missing_ok=True)


class RunIndex:
    """Builds the index. A section of settings, such as `optimizer`, is stored once for all runs."""

    def __init__(self) -> None:
        self._parts: list[dict[str, Any]] = []
        self._numbers: dict[str, int] = {}  # each part's place in `_parts`, by its text

    def entry(self, run: Run, details_file: str) -> dict[str, Any]:
        """Describe a run for the list. `parts` has the number of each section of its settings."""
        values = fields(run)
        entry = {key: values.pop(key, None) for key in OWN_FIELDS}
        sections: dict[str, dict[str, Any]] = {}
        for key, value in values.items():
            sections.setdefault(key.partition(".")[0] if "." in key else "", {})[key] = value
        shared = {key: value for key, value in run.deciding_settings.items() if key != "seed"}
        return entry | {
            "parts": [self._number(section) for section in sections.values()],
            "group": digest(_json(sorted(shared.items()))),
            "file": details_file,
            **_progress(run),
        }

    def content(
        self, entries: list[dict[str, Any]], keys: list[str], sets: dict[str, Any], store: Store
    ) -> dict[str, Any]:
        """Put the index together. `keys` tell the runs apart, and `sets` is from `collections`."""
        seeds = len({_json(entry["seed"]) for entry in entries})
        every_key = {key for part in self._parts for key in part}
        return sets | {
            "own_fields": OWN_FIELDS,
            "parts": self._parts,
            "runs": entries,
            "keys": keys,
            "incidental": sorted(key for key in every_key if not decides_result(key)),
            "t": [t_quantile(degrees) for degrees in range(1, seeds + 1)],
            "skipped": store.skipped,
        }

    def _number(self, section: dict[str, Any]) -> int:
        number = self._numbers.setdefault(_json(section), len(self._parts))
        if number == len(self._parts):
            self._parts.append(section)
        return number


def collections(store: Store) -> dict[str, Any]:
    """List the studies and the sweeps, with the runs that each has. A study's are by arm."""
    studies = [
        {
            "name": name,
            "title": plan.study.title,
            "runs": {run.id: trial.arm for trial in plan.slots if (run := trial.run(store))},
        }
        for name, plan in saved_plans(store).items()
    ]
    return {"studies": studies, "sweeps": [sweep.dump() for sweep in saved_sweeps(store)]}


def index_script(content: dict[str, Any]) -> str:
    return _call("receiveIndex", content)


def details_script(runs: Sequence[Run], store: Store) -> str:
    return _call("receiveDetails", {run.id: run_details(run, store) for run in runs})


def _progress(run: Run) -> dict[str, Any]:
    """Say how far a run has come if it has not completed, and when it was last started."""
    if run.status == "completed":
        return {}
    progress: dict[str, Any] = {}
    with suppress(UserError, OSError):  # the run's details name a damaged file
        started = datetime.fromtimestamp((run.folder / "config.yaml").stat().st_mtime, UTC)
        progress["started"] = started.isoformat(timespec="seconds")
        if rows := run.folder.rows():
            errors = [row["valid/error"] for row in rows if row.get("valid/error") is not None]
            progress["reached"] = f"{rows[-1]['phase']}, epoch {rows[-1]['epoch']}"
            progress["best_so_far"] = min(errors, default=None)
    return progress


def _call(function: str, value: Any) -> str:
    return f"{function}({_json(value)});\n"


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), default=str)
