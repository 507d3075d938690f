"""Keep a served report up to date while jobs train, at little cost to them.

Nothing is read unless a browser asks, and then only the runs whose files have changed.
"""

import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from repro.report.compare import differing_keys
from repro.report.explorer import RunIndex, collections, details_script, index_script
from repro.runs import replacement
from repro.runs.identity import digest
from repro.runs.store import Run, Store

CPU_SHARE = 0.05  # of one core: the most that following the jobs takes, on average
_RUN_FILES = (
    "config.yaml", "result.json", "metrics.jsonl", "train.log", "probes", replacement.SUBFOLDER,
)  # fmt: skip


class Throttle:
    """Spaces out a piece of work, so that it takes at most `CPU_SHARE` of a core."""

    def __init__(self) -> None:
        self._next = 0.0

    def is_due(self) -> bool:
        return time.monotonic() >= self._next

    @contextmanager
    def timing(self) -> Iterator[None]:
        start = time.thread_time()
        yield
        self._next = time.monotonic() + (time.thread_time() - start) / CPU_SHARE


@dataclass(frozen=True)
class _Seen:
    """A run's folder as it was last read."""

    stamp: list[Any]
    run: Run | None  # None if it cannot be read
    entry: dict[str, Any]


class LiveReport:
    """The explorer's data in memory, and the other pages on disk, as the output folder is now."""

    def __init__(self, store: Store, write_pages: Callable[[], object]) -> None:
        """`write_pages` writes the whole report again. The caller writes it the first time."""
        self.store, self._write_pages = store, write_pages
        self._index, self._seen = RunIndex(), dict[str, _Seen]()
        self._keys: list[str] = []
        self._collections: dict[str, Any] = {}
        self._records: list[Any] | None = None
        self._version = self._script = ""
        self._results_written = self._results_stamp()
        self._lock, self._pages_lock, self._throttle = (
            threading.Lock(),
            threading.Lock(),
            Throttle(),
        )

    def index(self, known_version: str | None = None) -> str:
        """Return the script of the explorer's index, or nothing if the page has this version."""
        with self._lock:
            if not self._version:
                self._refresh()  # reading everything once says nothing of what following costs
            elif self._throttle.is_due():
                with self._throttle.timing():
                    self._refresh()
            return "" if known_version == self._version else self._script

    def details(self, run_id: str) -> str | None:
        """Return the script of a run's details, or None if the index has no such run."""
        seen = self._seen.get(run_id)
        return details_script([seen.run], self.store) if seen and seen.run else None

    def update_pages(self) -> None:
        """Write the report again if a run has begun or ended, or a study has changed."""
        with self._pages_lock:
            if (stamp := self._results_stamp()) != self._results_written:
                self._write_pages()
                self._results_written = stamp

    def _refresh(self) -> None:
        seen = {run_id: self._look_at(run_id) for run_id in self.store.ids()}
        records = self._records_stamp()
        has_changed = any(now is not self._seen.get(run_id) for run_id, now in seen.items())
        if not has_changed and len(seen) == len(self._seen) and records == self._records:
            return
        runs = [now.run for now in seen.values() if now.run]
        if [run.id for run in runs] != [key for key, then in self._seen.items() if then.run]:
            self._keys = differing_keys(runs)
        if records != self._records:
            self._collections = collections(self.store)
        self._seen, self._records, self._version = seen, records, uuid.uuid4().hex
        entries = [now.entry for now in seen.values() if now.run]
        content = self._index.content(entries, self._keys, self._collections, self.store)
        self._script = index_script(content | {"live": self._version})

    def _look_at(self, run_id: str) -> _Seen:
        """Read a run, unless it is as it was."""
        folder, then = self.store.folder(run_id), self._seen.get(run_id)
        stamp = [_stamp(f"{folder.path}/{name}") for name in _RUN_FILES]
        if then and then.stamp == stamp:
            # A process that is killed, or one that waits for its data, changes no file.
            has_ended = not then.run or then.run.result
            if has_ended or folder.running() == (then.run and then.run.status == "running"):
                return then
        run = self.store.run(run_id)
        file = f"{quote(run_id, safe='')}.js?{digest([stamp, run and run.status])}"
        return _Seen(stamp, run, self._index.entry(run, file) if run else {})

    def _records_stamp(self) -> list[Any]:
        """Records are replaced and never edited, so a change shows in their folder's time."""
        return [_stamp(self.store.root / kind) for kind in ("studies", "sweeps", "toys")]

    def _results_stamp(self) -> list[Any]:
        runs = [
            (run_id, _stamp(folder / "result.json"), _stamp(folder / "probes"))
            for run_id in self.store.ids()
            for folder in [self.store.folder(run_id)]
        ]
        return [runs, self._records_stamp()]


def _stamp(path: Path | str) -> tuple[int, int] | None:
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return stat.st_mtime_ns, stat.st_size
