"""Short jobs share a child process, unless state could leak from one to the next."""

import multiprocessing
import os
import signal
from contextlib import closing
from pathlib import Path

import pytest
from helpers import results

from repro.launch.job_process import JobProcess
from repro.launch.worker import slow_imports

pytestmark = pytest.mark.slow

SCHEDULE = """
import os

def Noting():
    def schedule(lr, epoch, update):
        open(f"pid.{os.getpid()}", "w").close()
        return lr
    return schedule
"""


@pytest.fixture
def children(monkeypatch):
    """The process ids of the children that have been started."""
    pids, start = [], JobProcess._start
    monkeypatch.setattr(JobProcess, "_start", lambda p: (start(p), pids.append(p._child.pid)))
    return pids


def test_short_jobs_share_a_process_and_give_the_bits_of_single_runs(repro, tiny, children):
    repro("train", "-m", *tiny, "seed=0,1", "optimizer.lr=1e38,0.1")
    assert len(children) == 1 and not multiprocessing.active_children()
    for seed, lr in ((1, 0.1), (1, 1e38), (0, 0.1), (0, 1e38)):
        repro("train", *tiny, f"seed={seed}", f"optimizer.lr={lr}", "output_dir=single")
    assert len(results()) == 4 and results() == results("single")


def test_a_job_with_the_users_own_code_has_a_process_to_itself(repro, tiny, children):
    Path("noting.py").write_text(SCHEDULE)
    repro("train", "-m", *tiny, "seed=0,1", "schedule=constant", "schedule._target_=noting.Noting")
    assert len(children) == 2 and all(Path(f"pid.{pid}").exists() for pid in children)


def test_a_slow_module_is_preloaded_if_any_job_needs_it(config):
    paper, adam, logged = config(), config("optimizer=adam"), config("wandb.mode=offline")
    assert slow_imports([paper]) == []
    assert slow_imports([paper, adam]) == ["torch._dynamo"]
    assert slow_imports([paper, logged]) == ["wandb"]


def test_a_reused_child_that_dies_gives_its_exit_code_and_is_replaced(children):
    with closing(JobProcess(multiprocessing.get_context("spawn"), eval)) as process:

        def run(code):
            return process.run(code, should_stop=lambda: False)

        assert [run("True"), run("__import__('os')._exit(3)"), run("True")] == [0, 3, 0]
        os.kill(children[-1], signal.SIGKILL)  # while it is idle
        process._child.join()
        assert [run("False"), run("True")] == [0, 0]
    assert len(children) == 4 and not multiprocessing.active_children()
