"""Prints the package's log on the terminal."""

import codecs
import io
import logging
import sys
import warnings
from contextlib import suppress

from repro.text import printable

ASCII = str.maketrans({"−": "-", "±": "+/-", "‖": "||", "²": "^2", "₁": "1", "₂": "2"})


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
    """Send the package's log to the terminal, and let any text be printed there."""
    codecs.register_error("repro.ascii", _as_ascii)
    for stream in (sys.stdout, sys.stderr):
        # On Windows, redirected output is in the locale's code page, which has no minus sign.
        if isinstance(stream, io.TextIOWrapper) and codecs.lookup(stream.encoding).name != "utf-8":
            stream.reconfigure(errors="repro.ascii")
    # Hide PyTorch's warning of an old driver, because `choose_device` gives one with the remedy.
    warnings.filterwarnings("ignore", "CUDA initialization", UserWarning)
    logger = logging.getLogger("repro")
    logger.handlers = [_Console(level)]
    logger.setLevel(logging.DEBUG)
    logger.propagate = False


def log_in_child(level: int) -> None:
    """Log to the terminal, without the hardware warnings that the parent has already given."""
    log_to_console(level)
    logging.getLogger("repro.training.hardware").setLevel(logging.ERROR)


def _as_ascii(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(ASCII)
    return text.encode("ascii", "backslashreplace").decode(), error.end
