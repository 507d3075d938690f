"""The child process in which a worker trains its jobs, so that a crash costs only one job."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any


class JobProcess:
    """Calls `target` in a child process, once for each `run`.

    If `target` returns True, the next call reuses the same child. Otherwise it gets a new one.
    """

    def __init__(self, context: Any, target: Callable[..., bool]) -> None:
        self._context, self._target = context, target
        self._child: Any = None
        self._pipe: Any = None
        self.terminated = False  # whether `should_stop` ended a call

    def run(self, *arguments: Any, should_stop: Callable[[], bool]) -> int:
        """Wait for one call to end, and return the child's exit code, or 0 if it is still alive.

        Once `should_stop` returns True, the child is sent SIGTERM.
        """
        if self._child is None or not self._child.is_alive():
            self._start()
        with suppress(OSError):  # it has died, as its exit code will show
            self._pipe.send(arguments)
        while self._child.is_alive():
            try:
                if self._pipe.poll(0.1):
                    self._pipe.recv()
                    return 0
            except (EOFError, OSError):  # it is exiting
                self._child.join(0.1)
            if should_stop() and not self.terminated:
                self._child.terminate()
                self.terminated = True
        return int(self._child.exitcode)

    def close(self) -> None:
        """Let an idle child exit, and wait for it."""
        if self._child is not None:
            self._pipe.close()
            self._child.join()
            self._child = None

    def _start(self) -> None:
        self.close()
        self._pipe, theirs = self._context.Pipe()
        child = self._context.Process(target=_serve, args=(self._target, theirs, dict(os.environ)))
        child.start()
        theirs.close()
        self._child = child


def _serve(target: Callable[..., bool], pipe: Connection, environment: dict[str, str]) -> None:
    gc.freeze()  # a collection would visit the fork server's objects, and so copy all its memory
    os.environ.clear()  # the fork server still has the environment of the first sweep
    os.environ.update(environment)
    # Training sets its own handler. Until then, the parent passes Ctrl-C on as SIGTERM.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    while True:
        try:
            arguments = pipe.recv()
        except (EOFError, OSError):  # the parent has no more jobs, or has died
            return
        if not target(*arguments):
            return
        with suppress(OSError):
            pipe.send("ready")


def _stop_with_parent() -> None:
    """Wait for the parent process to die, then ask this one to save and stop."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
