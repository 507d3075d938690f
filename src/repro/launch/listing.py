"""Builds tables of stored runs. Imports no torch."""

from dataclasses import dataclass
from typing import Any

from repro.config.schema import flatten
from repro.report.compare import Group, differing_keys, group_over_seeds
from repro.runs.query import fields
from repro.runs.store import Run

ERROR_KEYS = ("valid_error", "test_error")
_BOOKKEEPING = ("format", "provenance.starts", "provenance.code")


@dataclass(frozen=True)
class Listing:
    header: list[str]
    rows: list[list[Any]]

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.header, row, strict=True)) for row in self.rows]


def run_listing(runs: list[Run], extra_key: str | None = None) -> Listing:
    """A row for each run, with its errors and the settings that tell it from the others."""
    keys = ["id", "name", "status", *differing_keys(runs), *ERROR_KEYS, extra_key or "id"]
    header = list(dict.fromkeys(keys))
    return Listing(header, [list(map(fields(run).get, header)) for run in runs])


def full_record(run: Run) -> dict[str, Any]:
    """Return every setting and every result of a run by its dotted key, and the run's `path`."""
    record = fields(run) | {"path": str(run.folder.path.absolute())}
    result = flatten(run.result).items()
    return record | {k: v for k, v in result if k not in record and not k.startswith(_BOOKKEEPING)}


def difference_listing(runs: list[Run]) -> Listing:
    """A row for each setting in which the runs differ, with a column for each run."""
    keys = {key: None for run in runs for key in run.settings}
    rows = [[key, *(run.settings.get(key) for run in runs)] for key in keys]
    differing = [row for row in rows if any(value != row[1] for value in row[2:])]
    return Listing(["key", *(run.id for run in runs)], differing)


def seed_groups(runs: list[Run]) -> list[Group]:
    """Group the runs that differ only in their seed, best on validation data first."""
    keys = differing_keys(runs)
    return group_over_seeds((run, {key: run.settings.get(key) for key in keys}) for run in runs)


def group_listing(groups: list[Group]) -> Listing:
    """A row for each group, with the mean, confidence interval and count of each error."""
    records = []
    for group in groups:
        record = dict(group.values)
        for metric in ERROR_KEYS:
            estimate = group.estimate(metric)
            low, high = estimate.interval or (None, None)
            record |= {metric: estimate.mean, f"{metric}_low": low, f"{metric}_high": high}
            record[f"{metric}_n"] = estimate.n
        records.append(record | {"left_out": group.left_out})
    return Listing(list(records[0] if records else ()), [list(r.values()) for r in records])
