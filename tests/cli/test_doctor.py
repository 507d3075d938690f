import re

import pytest

from repro import doctor
from repro.kernels import native
from repro.training import randomness

CPU = "trainer.device=cpu", "trainer.threads=1"


def statuses(text):
    rows = re.findall(r"^(ok|note|FAILED) +(.{16})", text, re.MULTILINE)
    return {subject.strip(): status for status, subject in rows}


@pytest.fixture
def only_the_mlp(monkeypatch):
    monkeypatch.setattr(doctor, "NETWORKS", {"MLP": doctor.NETWORKS["MLP"]})


def test_a_sound_machine_passes_and_nothing_is_left_behind(repro, tmp_path):
    found = statuses(repro("doctor", *CPU).out)
    for check in ("MLP fast path", "MLP resuming", "CNN fast path", "CNN resuming", "cpu"):
        assert found[check] == "ok"
    assert found["svhn"] == found["W&B"] == "note"
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not native.available(), reason="needs a C++ compiler")
def test_a_kernel_that_steps_a_tenth_too_far_fails(repro, monkeypatch, only_the_mlp):
    from repro.kernels.dense_step import DenseStack

    step = DenseStack.step
    monkeypatch.setattr(DenseStack, "step", lambda s, x, y, lr, *a: step(s, x, y, 1.1 * lr, *a))
    found = statuses(repro("doctor", *CPU, status=1).out)
    assert (found["MLP fast path"], found["MLP resuming"]) == ("FAILED", "ok")


def test_a_generator_that_is_not_restored_fails(repro, monkeypatch, only_the_mlp):
    monkeypatch.setattr(randomness, "restore_generators", lambda *_: None)
    found = statuses(repro("doctor", *CPU, status=1).out)
    assert (found["MLP fast path"], found["MLP resuming"]) == ("ok", "FAILED")


def test_a_missing_device_fails(repro):
    assert "has no 'cuda:9'" in repro("doctor", "trainer.device=cuda:9", status=1).out


def test_a_setting_that_it_would_ignore_is_refused(repro):
    repro("doctor", "optimizer.lr=0.3", fails="takes only trainer.device")
