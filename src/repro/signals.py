"""Turns Ctrl-C, other signals and a time limit into a request to stop at the next batch."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from types import FrameType

# submitit announces a Slurm job's time limit with SIGUSR2, which Windows lacks.
SIGNALS = [
    getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP", "SIGUSR2") if hasattr(signal, n)
]
TIME_LIMIT = 14  # a time limit counts as SIGALRM, even where there is no such signal

_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


class Interrupted(BaseException):
    """A signal stopped the work, after its state was saved."""

    def __init__(self, number: int) -> None:
        self.signal = number


@dataclass
class StopRequest:
    """Holds the number of the first signal received, or None until there is one."""

    signal: int | None = None


@contextmanager
def time_limit(seconds: float | None, since: float | None = None) -> Iterator[None]:
    """Within this block, make `stop_requests` request a stop after `seconds`.

    They are counted from `since`, a value of `time.monotonic()`, or else from now.
    """
    token = _deadline.set(seconds and (since or time.monotonic()) + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


@contextmanager
def stop_requests(also: Callable[[], object] = lambda: None) -> Iterator[StopRequest]:
    """In this block, a signal sets the yielded request and calls `also`, without raising."""
    request = StopRequest()

    def note(number: int, frame: FrameType | None) -> None:
        request.signal = request.signal or number
        also()

    handled = SIGNALS if threading.current_thread() is threading.main_thread() else []
    nohup = [n for n in handled if n.name == "SIGHUP" and signal.getsignal(n) == signal.SIG_IGN]
    before = {number: signal.signal(number, note) for number in handled if number not in nohup}
    timer = None
    if deadline := _deadline.get():
        seconds = min(deadline - time.monotonic(), threading.TIMEOUT_MAX)
        timer = threading.Timer(seconds, note, (TIME_LIMIT, None))
        timer.start()
    try:
        yield request
    finally:
        if timer:
            timer.cancel()
        for number, handler in before.items():
            signal.signal(number, handler)
