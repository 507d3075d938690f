"""Errors in the user's input. The command line shows these without a traceback."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """An error that the user can fix. Its message names the key or file, cause and remedy."""


class DataMissing(UserError):
    """A data set is not on disk and cannot be downloaded."""


class RunFailed(RuntimeError):
    """A run that was started from Python ended with an error. Its train.log has the traceback."""


def suggest(word: str, known: Iterable[str]) -> str:
    """Write a sentence that suggests the closest of `known`, or else lists them all."""
    options = sorted(known)
    if close := difflib.get_close_matches(word, options, n=1, cutoff=0.7):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(options)}." if options else "Leave it out."


def describe(error: BaseException) -> str:
    """Describe an exception briefly, without its traceback."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        where = f"{error.filename}: " if error.filename else ""
        return f"{where}{error.strerror}."
    return f"{type(error).__name__}: {error}"
