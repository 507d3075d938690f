"""A view of an output folder that reads a run again only when the run has changed."""

from pathlib import Path
from typing import Any

from repro.runs.store import Run, Store
from repro.studies.plan import Plan


class Snapshot(Store):
    """A store that reads each run once, however many studies and pages show it."""

    def __init__(self, store: Store) -> None:
        super().__init__(store.root)
        self.skipped = store.skipped
        self._runs: dict[str, Run | None] = {}
        self._versions: dict[str, list[Any]] = {}

    def run(self, run_id: str) -> Run | None:
        if run_id not in self._runs:
            self._versions[run_id] = self._version(run_id)  # first, so that no change is missed
            self._runs[run_id] = super().run(run_id)
        return self._runs[run_id]

    def refresh(self) -> None:
        """Forget the runs that have changed since they were read."""
        for run_id, run in list(self._runs.items()):
            # A process that is killed changes no file.
            is_open = run is not None and not run.result
            has_switched = run and is_open and run.folder.running() != (run.status == "running")
            if has_switched or self._versions[run_id] != self._version(run_id):
                del self._runs[run_id]

    def state_of(self, plan: Plan) -> list[Any]:
        """Return a value that changes whenever one of the plan's results does."""
        return [
            file_version(self.record("toys", name))
            if plan.study.arms[trial.arm].toy
            else (run := self.run(name)) and (run.status, self._versions[name])
            for trial in plan.slots
            for name in trial.ids
        ]

    def _version(self, run_id: str) -> list[Any]:
        """A run's files are replaced, which shows in their folder's time. Its history grows."""
        folder = self.folder(run_id)
        paths = folder.path, folder / "probes", folder / "result.json", folder.metrics
        return [file_version(path) for path in paths]


def file_version(path: Path) -> tuple[int, int] | None:
    """Return a file's time and size, or None if there is no such file."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_mtime_ns, stat.st_size
