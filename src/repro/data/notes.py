"""Log what a reader skipped or assumed, and let a caller hold those messages back.

Every job of a sweep reads the same data, but the user needs to hear about it only once.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

notes = logging.getLogger(__name__)

Note = tuple[int, str]  # a logging level and a message


@contextmanager
def holding_notes() -> Iterator[list[Note]]:
    """Collect the notes of this block in a list. If it raises, they are logged after all."""
    held: list[Note] = []

    def hold(record: logging.LogRecord) -> bool:
        held.append((record.levelno, record.getMessage()))
        return False

    notes.addFilter(hold)
    try:
        yield held
    except Exception:
        notes.removeFilter(hold)
        for level, message in held:
            notes.log(level, "%s", message)
        raise
    finally:
        notes.removeFilter(hold)


def some(items: Sequence[object], limit: int = 5) -> str:
    """List the first few items, and count the rest."""
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(map(str, items[:limit])) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
