"""Formats numbers and tables for people to read."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any


def duration(seconds: float) -> str:
    for limit, unit, size in ((100, "s", 1), (6000, "min", 60)):
        if seconds < limit:
            return f"{max(seconds / size, 1):.0f} {unit}"
    return f"{seconds / 3600:.1f} h" if seconds < 72 * 3600 else f"{seconds / 86400:.0f} days"


def percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{fraction:.2%}"


def columns(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Format a plain text table. Nothing is wrapped or cut, so it can be piped."""
    cells = [
        [printable("" if cell is None else str(cell)) for cell in row] for row in (header, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def printable(text: str) -> str:
    """Escape control characters, so that a name from a file cannot control the terminal."""
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() or unicodedata.category(c) == "Zs" else repr(c)[1:-1] for c in text
    )


def printable_lines(text: str) -> str:
    """Like `printable`, but keep the line breaks."""
    return "\n".join(map(printable, text.split("\n")))


def result_text(result: Mapping[str, Any]) -> str:
    """Sum up a run's result in a sentence, starting with its status."""
    if result["status"] != "completed":
        return f"{result['status']}. {result.get('message', '')}".strip()
    errors = [
        (name, result[f"{key}_error"]) for name, key in (("validation", "valid"), ("test", "test"))
    ]
    found = [f"{name} error {percent(error)}" for name, error in errors if error is not None]
    blew_up = ["but its loss blew up"] if result.get("blew_up") else []
    return ", ".join(["completed", *found, *blew_up]) + "."
