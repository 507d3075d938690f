"""The child process of the API: it reads requests from its input, and replies on its output."""

import base64
import importlib
import os
import pickle
import queue
import signal
import sys
import sysconfig
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from repro.api.process import REPLY
from repro.console import log_to_console
from repro.errors import RunFailed, UserError
from repro.launch import limit_garbage_collection, limit_openmp_spinning

_Request = tuple[str, tuple[Any, ...]]
_INSTALLED = {"site-packages", "dist-packages"}

_dismissed = threading.Event()


def serve() -> None:
    """Do tasks until the caller closes the input, or until one leaves state behind."""
    limit_garbage_collection()
    limit_openmp_spinning()
    log_to_console()
    # The pipes get descriptors of their own, out of the way of the user's code and of workers.
    incoming, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    requests: queue.SimpleQueue[_Request | None] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()
    reusable = True
    while reusable and (request := requests.get()):
        value = _attempt(*request)
        reusable = not isinstance(value, KeyboardInterrupt) and _is_like_new()
        replies.write(REPLY + base64.b64encode(pickle.dumps((value, reusable))) + b"\n")
        replies.flush()


def _listen(incoming: BinaryIO, requests: "queue.SimpleQueue[_Request | None]") -> None:
    """Queue the requests. Their end means that the caller was interrupted or has died."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(incoming))
    requests.put(None)
    _dismissed.set()
    signal.raise_signal(signal.SIGINT)


def _attempt(task: str, arguments: tuple[Any, ...]) -> Any:
    """Return a task's value, or else the exception that the caller should raise."""
    try:
        signal.signal(signal.SIGINT, _interrupt_once)
        if _dismissed.is_set():  # while signals were still ignored
            raise KeyboardInterrupt
        importlib.invalidate_caches()  # the caller may have just written a module
        from repro.api import tasks

        return tasks.run(task, arguments)
    except KeyboardInterrupt:
        return KeyboardInterrupt()
    except (UserError, RunFailed, OSError) as error:
        return error
    except (Exception, SystemExit):  # as text, since the caller may be unable to import its class
        return RuntimeError(f"repro.{task} failed.\n{traceback.format_exc()}")
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _interrupt_once(*_: object) -> None:
    """Raise KeyboardInterrupt. Ctrl-C comes twice: from the terminal, and from the caller."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


def _is_like_new() -> bool:
    """Whether this process holds no GPU and none of the user's modules, which may get edited."""
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        return False
    files = (getattr(module, "__dict__", {}).get("__file__") for module in [*sys.modules.values()])
    ours = str(Path(__file__).parents[1]), sysconfig.get_path("stdlib")
    others = (Path(file) for file in files if file and not file.startswith(ours))
    return all(_INSTALLED & set(path.parts) for path in others if path.is_file())


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # only a task can be interrupted
    serve()
