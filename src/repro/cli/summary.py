"""Prints how the jobs of a sweep, search or study ended."""

from typing import TYPE_CHECKING

from repro.text import printable

if TYPE_CHECKING:
    from repro.launch.sweeper import Summary


def print_summary(summary: "Summary") -> None:
    for line in summary.lines():
        print(printable(line))
    if not summary.finished:
        print(f"{same_command(summary.forced)} goes on from here, and retries what failed.")


def exit_status(summary: "Summary") -> int:
    if summary.signal:
        return 128 + summary.signal
    return 0 if summary.finished else 1


def same_command(forced: bool) -> str:
    """Name the command that resumes the work. With force=true it would start afresh."""
    return "The same command, without force=true," if forced else "The same command"
