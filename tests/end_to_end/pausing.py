"""A learning rate schedule that pauses a run, so that a test can kill it at a known point.

A test asks for a pause by leaving a ticket in the working folder. A run takes one ticket, renames
it after its own process, and waits for a signal. With no ticket nothing waits.
"""

import os
import signal
import socket
from pathlib import Path

UPDATE = 6  # in the middle of the second epoch
LONGEST_WAIT = 600  # seconds, so that a test that has failed leaves no process behind for good


class Pausing:
    def __call__(self, initial, epoch, update):
        if update == UPDATE:
            finished = len(list(Path().glob("outputs/runs/*/result.json")))
            for ticket in Path().glob("pause.*"):
                if finished >= int(ticket.suffix[1:]) and _wait_with(ticket):
                    break
        return initial / 1.01**update


def ask_for_pauses(count=1, after=0):
    """Make `count` runs pause, once `after` runs have finished."""
    for number in range(count):
        Path(f"pause.{number}.{after}").touch()


def paused(count=1):
    """The process ids of the paused runs, or an empty list until there are `count` of them."""
    pids = [int(path.suffix[1:]) for path in Path().glob("paused.*")]
    return pids if len(pids) == count else []


def release(pid):
    """Let a paused run go on, with a signal that does not ask it to stop."""
    os.kill(pid, signal.SIGUSR1)


def _wait_with(ticket):
    """Wait for a signal and return True, unless another run takes the ticket first."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    reader.settimeout(LONGEST_WAIT)
    signal.signal(signal.SIGUSR1, lambda *_: None)
    before = signal.set_wakeup_fd(writer.fileno())  # first, so that no signal can be missed
    try:
        ticket.rename(f"paused.{os.getpid()}")
        reader.recv(1)
        return True
    except FileNotFoundError:
        return False
    finally:
        signal.set_wakeup_fd(before)
        reader.close()
        writer.close()
