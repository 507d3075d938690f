import pytest

from repro.training.step import Step


class Tripwire:
    """Counts updates, and does something just before a chosen one."""

    def __init__(self, monkeypatch):
        self.count, self.actions, call = 0, {}, Step.__call__

        def counted(step, *arguments):
            self.count += 1
            self.actions.pop(self.count, lambda: None)()
            call(step, *arguments)

        monkeypatch.setattr(Step, "__call__", counted)

    def after(self, updates, action):
        self.actions[self.count + updates] = action


@pytest.fixture
def wire(monkeypatch):
    return Tripwire(monkeypatch)
