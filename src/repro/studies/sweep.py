"""The saved record of a sweep or search, which says which run had which settings."""

from typing import Any

from repro.config.schema import PlainName, Section
from repro.files import write_json
from repro.runs.folder import FORMAT
from repro.runs.store import Store


class Point(Section):
    id: PlainName
    values: dict[str, Any]
    stage: int | None = None  # set only in a search


class Sweep(Section):
    format: int = FORMAT
    name: PlainName
    command: str
    points: list[Point]
    winner: str | None = None  # the command that trains a search's best values

    def save(self, store: Store) -> None:
        write_json(store.record("sweeps", self.name), self.dump())


def saved_sweeps(store: Store) -> list[Sweep]:
    return store.parsed("sweeps", Sweep)
