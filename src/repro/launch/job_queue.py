"""The folder through which a sweep and its workers talk. It works across machines too."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from itertools import cycle
from pathlib import Path

from filelock import FileLock, Timeout

from repro.config.run import RunConfig
from repro.files import write_json

FAIL_FAST_COUNT = 3  # so many first jobs failing with one message stop the sweep


@dataclass(frozen=True)
class Outcome:
    status: str  # a result's, or "interrupted"
    id: str
    message: str | None = None


@dataclass(frozen=True)
class JobQueue:
    path: Path
    workers: int

    def post(self, index: int, config: RunConfig, run_id: str, label: str) -> None:
        job = {"config": config.dump(exclude_unset=True), "id": run_id, "label": label}
        write_json(self.path / f"job-{index}.json", job)

    def job(self, index: int) -> tuple[RunConfig, str, str]:
        job = json.loads((self.path / f"job-{index}.json").read_bytes())
        return RunConfig.parse(job["config"]), job["id"], job["label"]

    def report(self, index: int, outcome: Outcome) -> None:
        write_json(self.path / f"outcome-{index}.json", asdict(outcome))

    def outcome(self, index: int) -> Outcome | None:
        path = self.path / f"outcome-{index}.json"
        return Outcome(**json.loads(path.read_bytes())) if path.exists() else None

    def all_fail_alike(self) -> bool:
        """Whether the first jobs to start, and all that ended beside them, failed in one way.

        Failures are the first to end in any parallel sweep, so the first to end prove nothing.
        """
        outcomes = [self.outcome(index) for index in range(FAIL_FAST_COUNT + self.workers)]
        endings = {(outcome.status, outcome.message) for outcome in outcomes if outcome}
        return (
            all(outcomes[:FAIL_FAST_COUNT]) and len(endings) == 1 and endings.pop()[0] == "failed"
        )

    def stop(self) -> None:
        with suppress(OSError):  # called from a signal handler
            (self.path / "stop").touch()

    @property
    def stopped(self) -> bool:
        return (self.path / "stop").exists()

    @contextmanager
    def seat(self) -> Iterator[int]:
        """A number under `workers` that no other running job has. It decides the job's GPU."""
        for number in cycle(range(self.workers)):
            lock = FileLock(self.path / f"seat-{number}")
            with suppress(Timeout):
                lock.acquire(timeout=0.01)
                break
        try:
            yield number
        finally:
            lock.release()

    def wait_for_others(self) -> None:
        for number in range(self.workers):
            with FileLock(self.path / f"seat-{number}"):
                pass
