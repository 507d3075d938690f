"""Keep a served report up to date while jobs train, at little cost to them.

Nothing is read unless a browser asks, and then only the runs whose files have changed.
"""

import threading
import time
import uuid
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from repro.report.compare import differing_keys
from repro.report.explorer import RunIndex, collections, details_script, index_script
from repro.report.snapshot import file_version
from repro.report.write import ReportWriter
from repro.runs.store import Run

CPU_SHARE = 0.05  # of one core: the most that looking for news takes, on average


@dataclass(frozen=True)
class _Listed:
    """A run as the index has it."""

    run: Run
    log_version: tuple[int, int] | None
    entry: dict[str, Any]


class LiveReport:
    """The explorer's data in memory, and the other pages on disk, as the output folder is now."""

    def __init__(self, writer: ReportWriter) -> None:
        self.writer, self.store = writer, writer.store
        self._index = RunIndex()
        self._listed: dict[str, _Listed] = {}
        self._keys: list[str] = []
        self._collections: dict[str, Any] = {}
        self._records: list[Any] = []
        self._version = self._script = ""
        self._next_look = 0.0  # a time.monotonic()
        self._lock = threading.Lock()  # each request has a thread

    def index(self, known_version: str = "") -> str:
        """Return the script of the explorer's index, or nothing if the page has this version."""
        with self._lock:
            if not self._version:  # listing every run once says nothing of what following costs
                self._refresh()
            elif time.monotonic() >= self._next_look:
                start = time.thread_time()
                self._refresh()
                self._next_look = time.monotonic() + (time.thread_time() - start) / CPU_SHARE
            return "" if known_version == self._version else self._script

    def details(self, run_id: str) -> str | None:
        """Return the script of a run's details, or None if the index has no such run."""
        listed = self._listed.get(run_id)
        return details_script([listed.run], self.store) if listed else None

    def update_pages(self) -> None:
        """Write those of the other pages that have changed."""
        with self._lock:
            self.writer.write(explorer=False)

    def _refresh(self) -> None:
        self.store.refresh()
        before, listed = self._listed, {run.id: self._list(run) for run in self.store.runs()}
        # Records are replaced and never edited, so a change shows in their folder's time.
        records = [file_version(self.store.root / kind) for kind in ("studies", "sweeps")]
        has_news = any(now is not before.get(run_id) for run_id, now in listed.items())
        if not has_news and len(listed) == len(before) and records == self._records:
            return
        if has_other_runs := listed.keys() != before.keys():
            self._keys = differing_keys([now.run for now in listed.values()])
        if has_other_runs or records != self._records:
            self._collections = collections(self.store)
        self._listed, self._records, self._version = listed, records, uuid.uuid4().hex
        entries = [now.entry for now in listed.values()]
        content = self._index.content(entries, self._keys, self._collections, self.store)
        self._script = index_script(content | {"live": self._version})

    def _list(self, run: Run) -> _Listed:
        """Describe a run for the index, unless it is as it was."""
        before = self._listed.get(run.id)
        log_version = None if run.result else file_version(run.folder.log)
        if before and before.run is run and before.log_version == log_version:
            return before
        # A new address makes the page load the details again.
        file = f"{quote(run.id, safe='')}.js?{uuid.uuid4().hex[:8]}"
        return _Listed(run, log_version, self._index.entry(run, file))
