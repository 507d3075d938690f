"""The package's log, on the terminal."""

import logging
import sys
from contextlib import suppress

from repro.text import printable


class _Console(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # The streams are looked up each time, because a progress bar replaces them.
        warning = record.levelno >= logging.WARNING
        with suppress(OSError):  # a closed terminal must not end a run
            text = printable(record.getMessage())
            print(
                f"Warning: {text}" if warning else text,
                file=sys.stderr if warning else sys.stdout,
                flush=True,
            )


def log_to_console(level: int = logging.INFO) -> None:
    logger = logging.getLogger("repro")
    logger.handlers = [_Console(level)]
    logger.setLevel(logging.DEBUG)
    logger.propagate = False
