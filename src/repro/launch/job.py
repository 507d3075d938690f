"""One job of a sweep or study, and how its run stands."""

from dataclasses import dataclass, field
from typing import Any

from repro.config.run import RunConfig
from repro.launch.job_queue import Outcome
from repro.runs.folder import RunFolder
from repro.runs.store import Run, Store
from repro.training.lifecycle import is_done


@dataclass
class Job:
    asked: RunConfig  # as composed; a worker settles it for its own machine
    settled: RunConfig
    folders: dict[str, RunFolder]  # by precision; any will do, and this machine's comes first
    values: dict[str, Any] = field(default_factory=dict)  # that set it apart from the others
    outcome: Outcome | None = None  # of this launch
    epochs: int | None = None  # expected, over all phases

    def take_on(self, twins: list["Job"]) -> None:
        """Ask also for what other jobs want of the same run, so that one pass does for all."""
        probes = dict(self.asked.probes)
        for number, twin in enumerate(twins, 2):
            for name, probe in twin.asked.probes.items():
                if probe not in probes.values():
                    probes[f"{name}_{number}" if name in probes else name] = probe
        scored = any(job.asked.trainer.score_test for job in (self, *twins))
        self.asked = self.asked.replace("trainer", score_test=scored)
        self.asked = self.asked.model_copy(update={"probes": probes})

    @property
    def folder(self) -> RunFolder:
        if self.outcome:
            return Store(self.asked.output_dir).folder(self.outcome.id)
        folders = list(self.folders.values())
        finished = [folder for folder in folders if is_done(self.asked, folder)]
        return (finished or [folder for folder in folders if folder.path.is_dir()] or folders)[0]

    @property
    def config(self) -> RunConfig:
        """What a worker is given. A run that has begun keeps its precision."""
        for precision, folder in self.folders.items():
            if folder.id == self.folder.id and folder.path.is_dir():
                return self.asked.replace("trainer", precision=precision)
        return self.asked

    @property
    def done(self) -> bool:
        return is_done(self.asked, self.folder)

    @property
    def run(self) -> Run | None:
        return Store(self.asked.output_dir).run(self.folder.id)

    @property
    def status(self) -> str:
        if self.outcome and self.outcome.status == "failed":
            return "failed"
        return run.status if (run := self.run) else "not started"

    @property
    def label(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.values.items()) or self.folder.id
