"""Gives the package's warnings to a Python caller through the `warnings` module."""

import inspect
import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from repro.text import printable


def warn(message: str) -> None:
    """Issue a UserWarning that points at the line which called the API."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(("repro.", "contextlib")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


class _ThisThread(logging.Handler):
    """Collects the warnings that are logged by the thread which made it."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.thread = threading.get_ident()
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if threading.get_ident() == self.thread:
            self.messages.append(printable(record.getMessage()))


@contextmanager
def log_as_warnings() -> Iterator[None]:
    """At the end of this block, issue each warning that the package has logged within it."""
    logger, handler = logging.getLogger("repro"), _ThisThread()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        for message in handler.messages:
            warn(message)
