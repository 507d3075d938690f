"""Runs a call of the API in a child process, and passes on its output and its result.

Training reseeds PyTorch's global generators, sets its thread count, catches signals, and uses the
global state of Hydra, `logging` and W&B. In a process of its own it cannot disturb the caller, and
nothing that the caller or its other threads do can change the run.

This does not use `multiprocessing`, whose children run the caller's script again.
"""

import atexit
import base64
import os
import pickle
import queue
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from repro.api.python_warnings import warn

# In the child's output, this is followed by a pickled reply in base 64, up to the end of the line.
REPLY = b"\0reply "
_WARNING = "Warning: "
# With these, the child would log into the W&B run that the caller has open.
_WANDB_RUN = ("WANDB_RUN_ID", "WANDB_SWEEP_ID", "WANDB_SWEEP_PARAM_PATH")

_idle: "queue.SimpleQueue[_Child]" = queue.SimpleQueue()  # kept, since importing torch is slow


def call(task: str, *arguments: Any, quiet: bool) -> Any:
    """Do one of `repro.api.tasks` in a child process. Return its value, or raise its error.

    If the caller is interrupted, this waits until the child has saved its work.
    """
    child = _idle_or_new_child()
    try:
        value, reusable = child.ask((task, arguments), quiet)
    except BaseException:
        child.close(quiet)
        raise
    if reusable:
        _idle.put(child)
    else:
        child.close(quiet)
    if isinstance(value, BaseException):
        raise value
    return value


class _Setting(NamedTuple):
    """What a child takes from the caller as it starts."""

    pid: int
    directory: Path
    inode: int  # of the directory, which may have been deleted and made again
    environment: dict[str, str]


class _Child:
    def __init__(self, setting: _Setting) -> None:
        self.setting = setting
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "repro.api.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=setting.environment,
        )
        assert self.process.stdin and self.process.stdout
        self.requests, self.output = self.process.stdin, self.process.stdout

    def ask(self, request: tuple[str, tuple[Any, ...]], quiet: bool) -> tuple[Any, bool]:
        """Return a task's value or error, and whether the child can take another task."""
        self.requests.write(pickle.dumps(request))
        self.requests.flush()
        text = ""
        for line in self.output:
            before, is_reply, reply = line.partition(REPLY)
            text = before.decode(errors="replace").replace("\r\n", "\n")
            if text.startswith(_WARNING):
                warn(text.removeprefix(_WARNING).rstrip())
            elif not quiet:
                _show(text)
            if is_reply:
                return pickle.loads(base64.b64decode(reply))
        raise RuntimeError(
            f"The process of repro.{request[0]} died with exit code {self.process.wait()}, perhaps "
            "because memory ran out. The same call goes on from the last checkpoint. Its last "
            f"line was: {text.strip()}"
        )

    def close(self, quiet: bool = True) -> None:
        """Ask the child to save any work and exit, and wait until it has."""
        with suppress(OSError):
            self.requests.close()
        with self.output:
            for line in self.output:
                before, is_reply, _ = line.partition(REPLY)
                if not quiet:
                    _show(before.decode(errors="replace"))
                if is_reply:
                    break
        self.process.wait()


def _show(text: str) -> None:
    """Print the child's output, with escapes for whatever the caller's stream cannot encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), end="", flush=True)


def _idle_or_new_child() -> _Child:
    """Return a child that has the caller's present directory, environment and `sys.path`."""
    setting = _Setting(os.getpid(), Path.cwd(), Path.cwd().stat().st_ino, _environment())
    with suppress(queue.Empty):
        while child := _idle.get_nowait():
            if child.setting == setting and child.process.poll() is None:
                return child
            _dismiss(child)
    return _Child(setting)


def _environment() -> dict[str, str]:
    has_wandb_run = getattr(sys.modules.get("wandb"), "run", None) is not None
    left_out = ("WANDB_SERVICE", *(_WANDB_RUN if has_wandb_run else ()))
    return {name: value for name, value in os.environ.items() if name not in left_out} | {
        "PYTHONPATH": os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path),
        "PYTHONIOENCODING": "utf-8",
        "MPLBACKEND": "agg",  # a notebook sets one that needs its kernel
    }


def _dismiss(child: _Child) -> None:
    if child.setting.pid == os.getpid():  # after a fork, the idle children are still the parent's
        child.process.terminate()  # closing is not enough, if a fork has copied the pipe
        child.close()


@atexit.register
def _dismiss_all() -> None:
    while not _idle.empty():
        _dismiss(_idle.get())
