"""A progress bar for reading data."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import track

from repro.text import printable

Item = TypeVar("Item")


def with_progress(items: Iterable[Item], description: str, total: float) -> Iterator[Item]:
    """Yield the items under a bar on stderr, which is drawn only on a terminal."""
    console = Console(stderr=True)
    if not console.file.isatty():
        return iter(items)
    label = escape(printable(description))
    return iter(track(items, label, total=total, console=console, transient=True))
