"""Without the compiled kernels, training says so once."""

import os

import pytest
from helpers import start

from repro.kernels import native

WARNING = "Warning: Training in plain PyTorch"


@pytest.mark.parametrize(("fast", "warnings"), [("true", 1), ("false", 0)])
def test_a_run_warns_unless_it_asked_for_plain_pytorch(
    machine, monkeypatch, repro, tiny, fast, warnings
):
    machine()
    monkeypatch.setattr(native, "load", lambda: "no C++ compiler was found")
    words = *tiny, "trainer.max_epochs=1", f"trainer.fast={fast}"
    err = "".join(repro("train", *words, f"seed={seed}").err for seed in (0, 1))
    assert err.count(WARNING) == err.count("no C++ compiler was found") == warnings


@pytest.mark.slow
def test_a_sweep_warns_once_for_all_its_jobs(tiny, tmp_path):
    bare = os.environ | {"CXX": "no-such-compiler", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    sweep = start("train", "-m", *tiny, "seed=0,1", env=bare)
    out = sweep.communicate()[0]
    assert sweep.returncode == 0 and out.count(WARNING) == 1, out
