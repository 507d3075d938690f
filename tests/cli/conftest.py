import pytest

from repro.launch.worker import Task


@pytest.fixture
def in_process(monkeypatch):
    """Jobs still go through Hydra's launcher, but train here: tests/end_to_end has the children."""

    def supervise(task, index, seat):
        task._train(index, *task.board.job(index))

    monkeypatch.setattr(Task, "_supervise", supervise)
