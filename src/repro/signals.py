"""Turning Ctrl-C and its kin into a request to stop at the next batch."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType

# submitit announces a Slurm job's time limit with SIGUSR2, which Windows lacks.
SIGNALS = [
    getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP", "SIGUSR2") if hasattr(signal, n)
]


class Interrupted(BaseException):
    """A signal stopped the work, and all is saved."""

    def __init__(self, number: int) -> None:
        self.signal = number


@dataclass
class StopRequest:
    signal: int | None = None


@contextmanager
def stop_requests(also: Callable[[], object] = lambda: None) -> Iterator[StopRequest]:
    request = StopRequest()

    def note(number: int, frame: FrameType | None) -> None:
        request.signal = request.signal or number
        also()

    handled = SIGNALS if threading.current_thread() is threading.main_thread() else []
    nohup = [n for n in handled if n.name == "SIGHUP" and signal.getsignal(n) == signal.SIG_IGN]
    before = {number: signal.signal(number, note) for number in handled if number not in nohup}
    try:
        yield request
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
