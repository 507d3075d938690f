"""`make TORCH=...`, with a pip that only writes down what it is asked."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT


@pytest.mark.skipif(sys.platform == "win32", reason="the Makefile needs a POSIX shell")
def test_a_build_of_pytorch_is_installed_first_and_stays_until_another_is_named(tmp_path, needs):
    pip, asked = tmp_path / "venv/bin/pip", tmp_path / "asked"
    pip.parent.mkdir(parents=True)
    pip.write_text(f'#!/bin/sh\necho "$@" >> "{asked}"\n')
    pip.chmod(0o755)
    Path("pyproject.toml").touch()

    def setup(*words):
        asked.write_text("")
        command = [needs("make"), "-f", ROOT / "Makefile", "setup", "VENV=venv", *words]
        environment = {"PATH": os.environ["PATH"], "PYTHON": sys.executable}
        subprocess.run(command, env=environment, check=True, capture_output=True)
        return asked.read_text().splitlines()

    torch_first, then_ours = setup("TORCH=cpu")
    assert torch_first.endswith("/whl/cpu torch torchvision") and "--editable" in then_ours
    assert setup("TORCH=cpu") == setup() == []
    assert "/whl/cu126 " in setup("TORCH=cu126")[0]
    assert "/whl/cpu " in setup("TORCH=cpu")[0]
