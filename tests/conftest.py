import gc
import os
import shutil
import signal
from dataclasses import dataclass

import pytest
from helpers import TINY, write_npz

from repro.cli.main import main
from repro.compose.composer import Composer
from repro.data import load
from repro.launch import limit_garbage_collection
from repro.launch.worker import Worker
from repro.training.preparation import resolve_config


def pytest_configure():
    limit_garbage_collection()
    # A shell starts a background job with Ctrl-C ignored, and its subprocesses would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    """Start with the slow tests, so that parallel workers end together on the quick ones."""
    items.sort(key=lambda item: not item.get_closest_marker("slow"))


def pytest_collection_finish():
    """Keep the garbage collector off PyTorch's objects, where it would take a tenth of the time."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _no_network_and_no_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith("WANDB_")]:
        del os.environ[name]
    os.environ.update(
        REPRO_CACHE_DIR=str(home / "cache"),
        NETRC=str(home / "netrc"),
        WANDB_MODE="disabled",
        WANDB_ERROR_REPORTING="false",
        WANDB_CONFIG_DIR=str(home),
        WANDB_CACHE_DIR=str(home),
        WANDB_DATA_DIR=str(home),
        no_proxy="127.0.0.1",
    )


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    load._load.cache_clear()


@dataclass
class Ran:
    status: int
    out: str
    err: str


@pytest.fixture
def repro(capfd):
    """Run a command in this process. `fails` is text that its error must hold."""

    def run(*arguments, fails=None, status=0):
        capfd.readouterr()
        load._load.cache_clear()
        ran = Ran(main([str(argument) for argument in arguments]), *capfd.readouterr())
        assert "Traceback" not in ran.out + ran.err
        if fails is None:
            assert ran.status == status, ran.out + ran.err
        else:
            assert ran.status != 0, ran.out
            assert fails in ran.err
        return ran

    return run


@pytest.fixture
def in_process(monkeypatch):
    """Jobs still go through Hydra's launcher, but train here: tests/end_to_end has the children."""

    def supervise(worker, index, slot, process):
        worker._train(index, worker.queue.job(index), wait=worker.attempt > 0)

    monkeypatch.setattr(Worker, "_supervise", supervise)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Overrides for a run that learns something in a fraction of a second."""
    path = write_npz(tmp_path_factory.mktemp("tiny") / "tiny.npz")
    return ["dataset=custom", f"dataset.path={path}", *TINY]


@pytest.fixture
def config(tiny):
    return lambda *arguments: resolve_config(Composer().config([*tiny, *arguments]))


@pytest.fixture(scope="session")
def needs():
    """A program's path. Without the program a test is skipped, but in CI it fails."""

    def find(program, root=False):
        path = shutil.which(program) or shutil.which(program, path="/usr/sbin")
        if not path or (root and os.geteuid()):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(
                f"needs {program}{' and root' * root}"
            )
        return path

    return find
