"""What macOS and Windows do differently, imitated on whatever system this is."""

import io
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from helpers import results, start

from repro import files
from repro.console import log_to_console
from repro.errors import UserError
from repro.runs.folder import RunFolder
from repro.training import checkpoint, hardware

# Every Python process of the sweep loads this, joblib's workers included.
AS_ON_MACOS = """
import sys, types
from repro.launch import worker
worker.sys = types.SimpleNamespace(platform="darwin", path=sys.path, exit=sys.exit)
"""


@pytest.mark.slow
def test_joblib_jobs_start_where_children_are_spawned(tiny, tmp_path):
    Path("sitecustomize.py").write_text(AS_ON_MACOS)
    words = "seed=0,1", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2"
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    sweep = start("train", "-m", *tiny, *words, env=os.environ | {"PYTHONPATH": path})
    out = sweep.communicate()[0]
    assert "sitecustomize" not in out  # Python reports an error in it, and goes on
    assert [status for status, *_ in results().values()] == ["completed"] * 2, out


@pytest.mark.parametrize("name", ["stdout", "stderr"])
def test_any_text_can_be_printed_to_a_file_in_a_windows_code_page(monkeypatch, name):
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, name, stream)
    log_to_console()
    print("−0.1 ± 0.2 é 猫", end="", file=stream)
    assert stream.buffer.getvalue().decode("cp1252") == "-0.1 ± 0.2 é \\u732b"


@pytest.fixture
def open_elsewhere(monkeypatch):
    """As on Windows, renaming fails until a reader has been waited for so many times."""

    def hold(waits):
        slept, replace = [], Path.replace

        def refuse(source, target):
            if len(slept) < waits:
                raise PermissionError(13, "Access is denied")
            return replace(source, target)

        monkeypatch.setattr(files, "sys", SimpleNamespace(platform="win32"))
        monkeypatch.setattr(files, "time", SimpleNamespace(sleep=slept.append))
        monkeypatch.setattr(Path, "replace", refuse)

    return hold


@pytest.mark.parametrize("backup", [None, Path("backup")])
def test_a_write_waits_for_a_reader(open_elsewhere, backup):
    files.write_file(path := Path("file"), "old")
    open_elsewhere(waits=3)
    files.write_file(path, "new", backup)
    assert path.read_text() == "new" and (not backup or backup.read_text() == "old")


def test_a_write_gives_up_on_a_reader_that_stays(open_elsewhere):
    files.write_file(path := Path("file"), "old")
    open_elsewhere(waits=1000)
    with pytest.raises(UserError, match="Access is denied"):
        files.write_file(path, "new")
    assert list(Path().iterdir()) == [path] and path.read_text() == "old"


def test_a_damaged_checkpoint_is_set_aside_once_its_reader_has_gone(open_elsewhere):
    folder = RunFolder(Path())
    folder.checkpoints[0].write_text("damaged")
    open_elsewhere(waits=3)
    assert checkpoint.latest(folder) is None
    assert list(Path().iterdir()) == [Path("checkpoint.damaged")]


def test_peak_memory_on_windows_needs_no_resource_module(monkeypatch):
    def get_process_memory_info(process, counters, size):
        assert size == 72  # of PROCESS_MEMORY_COUNTERS, whose PeakWorkingSetSize is at byte 8
        memoryview(counters).cast("B")[8:16] = (12345).to_bytes(8, sys.byteorder)

    psapi = SimpleNamespace(GetProcessMemoryInfo=get_process_memory_info)
    monkeypatch.setattr("ctypes.windll", SimpleNamespace(psapi=psapi), raising=False)
    monkeypatch.setattr(hardware, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setitem(sys.modules, "resource", None)
    assert hardware.peak_memory(torch.device("cpu")) == 12345
