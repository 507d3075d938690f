"""Faults in what the user gave. The command line shows these without a traceback."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """The message names the key or file, the cause and the remedy."""


class DataMissing(UserError):
    """A data set is neither on disk nor to be downloaded."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest of `known`, or else all of them."""
    options = sorted(known)
    if close := difflib.get_close_matches(word, options, n=1, cutoff=0.7):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(options)}." if options else "Leave it out."


def describe(error: BaseException) -> str:
    """What went wrong, in a line or a few."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        where = f"{error.filename}: " if error.filename else ""
        return f"{where}{error.strerror}."
    return f"{type(error).__name__}: {error}"
