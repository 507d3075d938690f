"""Trains one run in this process."""

from dataclasses import dataclass, field
from typing import Any

from repro.config.run import RunConfig
from repro.launch.cost import announce_duration
from repro.runs.folder import RunFolder
from repro.runs.measurement import Measurement
from repro.signals import Interrupted, time_limit
from repro.text import result_text
from repro.training.diagnostics.probing import probe_ids
from repro.training.lifecycle import folder_of, keep_earlier_precision, train
from repro.training.preparation import resolve_config


@dataclass(frozen=True)
class ProbeResult:
    name: str  # its key under `probes`
    id: str
    measurement: Measurement


@dataclass(frozen=True)
class RunResult:
    folder: RunFolder
    result: dict[str, Any] = field(default_factory=dict)  # empty if the run was stopped
    probes: list[ProbeResult] = field(default_factory=list)
    signal: int | None = None  # the signal that stopped the run, if one did

    def lines(self) -> list[str]:
        """Sum up a finished run: its probes, any advice, its errors and its folder."""
        lines = []
        for probe in self.probes:
            numbers = [f"{key} {value:.5g}" for key, value in probe.measurement.numbers.items()]
            values = ", ".join(numbers) or "series only"
            lines.append(f"Probe {probe.name}: {values}; see probes/{probe.id}.json")
        ending = f"Run {result_text(self.result)} Its folder is {self.folder.path}"
        return [*lines, *self.result.get("advice", []), ending]


def run_single(
    config: RunConfig, started: float | None = None, wait: bool = False, estimate: bool = False
) -> RunResult:
    """Train a run, resume it, or find it finished.

    `trainer.max_time` counts from `started`, a `time.monotonic()`, or else from now. If another
    process is training the run, this waits for it when `wait` is set, and otherwise raises Busy.
    With `estimate`, it first logs how long the run may take.
    """
    with time_limit(config.trainer.max_seconds, since=started):
        automatic, config = config.trainer.precision == "auto", resolve_config(config)
        if automatic:
            config = keep_earlier_precision(config)
        folder = folder_of(config)
        if estimate:
            announce_duration(config, folder)
        try:
            result = train(config, wait)
        except Interrupted as stop:
            return RunResult(folder, signal=stop.signal)
    if result["status"] == "failed":
        return RunResult(folder, result)
    probes = [
        ProbeResult(name, probe_id, measurement)
        for name, probe_id in probe_ids(config).items()
        if (measurement := Measurement.read(folder.probe(probe_id)))
    ]
    return RunResult(folder, result, probes)
