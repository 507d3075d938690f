"""One job of a sweep, search or study, and the state of its run."""

from dataclasses import dataclass, field
from typing import Any

from repro.config.run import RunConfig
from repro.launch.job_queue import Outcome
from repro.runs import replacement
from repro.runs.folder import RunFolder
from repro.runs.store import Run, Store
from repro.training.lifecycle import is_done


@dataclass
class Job:
    """A run that has been asked for. Only `refresh` reads the disk."""

    config: RunConfig  # resolved on this machine
    precision: str  # for the worker: "auto" lets it choose, but a run that has begun keeps its own
    folders: dict[str, RunFolder]  # by precision; any will do, and this machine's comes first
    values: dict[str, Any]  # the settings in which it differs from the other jobs
    expected_epochs: int | None = None  # over all phases
    outcome: Outcome | None = None  # what its worker reported, if it has been launched

    folder: RunFolder = field(init=False)
    run: Run | None = field(init=False)  # None if it has not started or cannot be read
    status: str = field(init=False)
    done: bool = field(init=False)  # finished, with every score and probe that was asked for

    def __post_init__(self) -> None:
        self.refresh()

    def refresh(self) -> None:
        """Read the state of the run from the disk."""
        store = Store(self.config.output_dir)
        if self.outcome:  # the worker may have chosen another precision, and so another folder
            self.folder = store.folder(self.outcome.id)
            self.done = is_done(self.config, self.folder)
        else:
            started = [p for p, folder in self.folders.items() if folder.path.is_dir()]
            done = [p for p in started if is_done(self.config, self.folders[p])]
            precision = (done or started or list(self.folders))[0]
            self.folder, self.done = self.folders[precision], bool(done)
            if started:
                self.precision = precision
        self.run = store.run(self.folder.id)
        if self.outcome and self.outcome.status == "failed":
            self.status = "failed"
        elif self.run and replacement.is_pending(self.folder):  # its result is about to be replaced
            has_begun = replacement.folder_in(self.folder).metrics.exists()
            self.status = "interrupted" if has_begun else "not started"
        else:
            self.status = self.run.status if self.run else "not started"

    def merge(self, duplicates: list["Job"]) -> None:
        """Take on the probes and test scoring of other jobs that name the same run."""
        probes = dict(self.config.probes)
        for number, duplicate in enumerate(duplicates, 2):
            for name, probe in duplicate.config.probes.items():
                if probe not in probes.values():
                    probes[f"{name}_{number}" if name in probes else name] = probe
        score_test = any(job.config.trainer.score_test for job in (self, *duplicates))
        config = self.config.replace("trainer", score_test=score_test)
        self.config = config.model_copy(update={"probes": probes})
        self.refresh()

    @property
    def label(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.values.items()) or self.folder.id
