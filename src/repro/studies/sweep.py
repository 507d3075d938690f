"""The saved record of a sweep or search, which says which run had which settings."""

from typing import Any

from repro.config.schema import Section
from repro.files import write_json
from repro.runs.folder import FORMAT
from repro.runs.store import Store


class Point(Section):
    id: str
    values: dict[str, Any]
    stage: int | None = None  # set only in a search


class Sweep(Section):
    format: int = FORMAT
    name: str
    command: str
    points: list[Point]
    winner: str | None = None  # the command that trains a search's best values

    def save(self, store: Store) -> None:
        write_json(store.record("sweeps", self.name), self.dump())


def saved_sweeps(store: Store) -> list[Sweep]:
    return store.parsed("sweeps", Sweep)
