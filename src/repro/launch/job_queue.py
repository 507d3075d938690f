"""The job queue: a folder through which a sweep and its workers talk, even across machines."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from repro.config.run import RunConfig
from repro.files import write_json

FAIL_FAST_COUNT = 3  # a sweep stops if its first jobs, this many, all fail with the same message


@dataclass(frozen=True)
class QueuedJob:
    """What a worker needs in order to train a job."""

    config: RunConfig
    id: str  # of the run
    label: str


@dataclass(frozen=True)
class Outcome:
    """How a job ended."""

    status: str  # that of the run's result, or "interrupted"
    id: str
    message: str | None = None


@dataclass(frozen=True)
class JobQueue:
    path: Path
    workers: int

    def put(self, index: int, job: QueuedJob) -> None:
        values = {"config": job.config.dump(exclude_unset=True), "id": job.id, "label": job.label}
        write_json(self.path / f"job-{index}.json", values)

    def job(self, index: int) -> QueuedJob:
        values = json.loads((self.path / f"job-{index}.json").read_bytes())
        return QueuedJob(RunConfig.parse(values["config"]), values["id"], values["label"])

    def claim(self, index: int, attempt: int) -> bool:
        """Take a job. Returns False if another worker has already taken it in this attempt."""
        try:
            (self.path / f"claim-{index}-{attempt}").touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def report(self, index: int, outcome: Outcome) -> None:
        write_json(self.path / f"outcome-{index}.json", asdict(outcome))

    def outcome(self, index: int) -> Outcome | None:
        path = self.path / f"outcome-{index}.json"
        return Outcome(**json.loads(path.read_bytes())) if path.exists() else None

    def should_fail_fast(self) -> bool:
        """Whether the first jobs to start, and all that ended beside them, failed in the same way.

        It does not look at the first jobs to end, because in parallel those are always failures.
        """
        outcomes = [self.outcome(index) for index in range(FAIL_FAST_COUNT + self.workers)]
        endings = {(outcome.status, outcome.message) for outcome in outcomes if outcome}
        return (
            all(outcomes[:FAIL_FAST_COUNT]) and len(endings) == 1 and endings.pop()[0] == "failed"
        )

    def stop(self) -> None:
        """Ask every worker to save its run and take no more jobs."""
        with suppress(OSError):  # a signal handler calls this, and must not raise
            (self.path / "stop").touch()

    @property
    def stopped(self) -> bool:
        return (self.path / "stop").exists()
