"""Compare runs: find the settings that differ, and average the results over seeds."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from repro.report.statistics import FRACTION, Estimate
from repro.runs.store import Run
from repro.text import columns, percent, printable


def differing_keys(runs: Sequence[Run]) -> list[str]:
    """Find the fewest config keys that tell the runs apart.

    Keys that the user typed are preferred. So runs of two experiments differ in `experiment`, and
    not in each of the values that it selects.
    """
    settings = [run.deciding_settings for run in runs]
    typed = {override.lstrip("+~").split("=")[0] for run in runs for override in run.overrides}
    keys = {key: None for values in settings for key in values}
    chosen = []
    classes = [0] * len(runs)  # runs that the chosen keys cannot tell apart share a class
    for key in sorted(
        keys, key=lambda k: (k == "seed", k == "code", k != "experiment", k not in typed, "." in k)
    ):
        values = [_hashable(run_settings.get(key)) for run_settings in settings]
        pairs = list(zip(classes, values, strict=True))
        numbers = {pair: number for number, pair in enumerate(set(pairs))}
        if len(numbers) > len(set(classes)) or (key in typed and len(set(values)) > 1):
            chosen.append(key)
            classes = [numbers[pair] for pair in pairs]
    return chosen


@dataclass(frozen=True)
class Group:
    """Runs that differ only in their seed."""

    values: dict[str, Any]
    runs: list[Run]

    def estimate(self, metric: str) -> Estimate:
        results = [run.result for run in self.runs if run.status == "completed"]
        return Estimate.of([r[metric] for r in results if r.get(metric) is not None])

    @property
    def blew_up(self) -> int:
        """The number of runs whose loss exploded. They are completed, so the means include them."""
        return sum(run.blew_up for run in self.runs)

    @property
    def left_out(self) -> str:
        counts = Counter(run.status for run in self.runs if run.status != "completed")
        return ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))


def group_over_seeds(runs: Iterable[tuple[Run, dict[str, Any]]]) -> list[Group]:
    """Group runs that differ only in their seed, with the lowest validation error first.

    Each run comes with the settings that set it apart from the others. Runs that were made by
    different versions of the user's code never share a group.
    """
    described = [(run, {k: v for k, v in values.items() if k != "seed"}) for run, values in runs]
    settings = [(json.dumps(shared, sort_keys=True), run.code) for run, shared in described]
    is_mixed = len(set(settings)) > len(dict(settings))
    groups: dict[str, Group] = {}
    for run, shared in described:
        if is_mixed:
            shared["code"] = run.code
        groups.setdefault(json.dumps(shared, sort_keys=True), Group(shared, [])).runs.append(run)

    def rank(group: Group) -> float:
        mean = group.estimate("valid_error").mean
        return 2 if mean is None else mean

    return sorted(groups.values(), key=rank)


def groups_text(groups: list[Group]) -> str:
    """Format the groups' mean errors and their intervals as a text table, with any notes below."""
    keys = list({key: None for group in groups for key in group.values})
    header = [*keys, "valid", "95% interval", "test", "95% interval", "n", "left out"]
    rows, notes = [], []
    for group in groups:
        valid, test = group.estimate("valid_error"), group.estimate("test_error")
        cells = [percent(valid.mean), valid.within(FRACTION).interval_text(), percent(test.mean)]
        cells += [test.within(FRACTION).interval_text(), str(max(valid.n, test.n)), group.left_out]
        if group.blew_up:
            settings = " ".join(f"{key}={value}" for key, value in group.values.items())
            where = f" with {settings}" if settings else ""
            note = f"The loss blew up in {group.blew_up} of the {len(group.runs)} run(s){where}."
            notes.append(printable(note))
        rows.append([*(group.values.get(key) for key in keys), *cells])
    return "\n".join([columns(header, rows), *notes])


def _hashable(value: Any) -> Any:
    return str(value) if isinstance(value, list) else value
