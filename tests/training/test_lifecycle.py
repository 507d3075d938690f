"""Runs that last: skipping, resuming, failing and diverging."""

import errno
import json
import os
from pathlib import Path

import numpy as np
import pytest
from helpers import ctrl_c, results, train_with_stops

from repro.errors import UserError
from repro.inference import tensor_files
from repro.runs.folder import Busy, NewerFormat
from repro.signals import Interrupted
from repro.training import checkpoint, lifecycle


def crash():
    raise RuntimeError("the kettle boiled over")


@pytest.mark.parametrize("protocol", ["continue", "retrain", "finetune", "full"])
@pytest.mark.parametrize("stride", [1, 3])
def test_stopped_every_few_batches_it_ends_in_the_same_bits(config, wire, protocol, stride):
    words = f"protocol={protocol}", "augment=window_flip", "augment.pad=1"
    lifecycle.train(config(*words, "output_dir=unbroken"))
    whole = wire.count
    assert train_with_stops(config(*words), wire, stride) == whole // stride
    assert wire.count == 2 * whole  # no update was made twice
    assert results() == results("unbroken")


def test_a_long_epoch_is_checkpointed_by_the_clock(config, wire):
    resolved = config("trainer.checkpoint_seconds=0")
    wire.after(3, crash)
    lifecycle.train(resolved)
    assert checkpoint.latest(lifecycle.folder_of(resolved))["position"]["batch"] == 2


def test_a_failed_run_keeps_its_traceback_and_is_retried(config, wire):
    lifecycle.train(config("output_dir=unbroken"))
    resolved, folder = config(), lifecycle.folder_of(config())
    wire.after(6, crash)
    result = lifecycle.train(resolved)
    assert (result["status"], result["message"]) == (
        "failed",
        "RuntimeError: the kettle boiled over",
    )
    assert "Traceback" in folder.log.read_text()
    lifecycle.train(resolved)
    assert results() == results("unbroken")


@pytest.mark.parametrize("damage", ["cut", "flipped", "both"])
def test_a_damaged_checkpoint_falls_back_to_the_one_before(config, wire, damage):
    lifecycle.train(config("output_dir=unbroken"))
    whole, folder = wire.count, lifecycle.folder_of(config())
    wire.after(9, crash)  # after two epochs of four updates
    lifecycle.train(config())
    for path in folder.checkpoints[: 2 if damage == "both" else 1]:
        content = bytearray(path.read_bytes())
        content[len(content) // 3] ^= 1
        path.write_bytes(content if damage == "flipped" else content[:1000])
    wire.count = 0
    lifecycle.train(config())
    assert wire.count == whole - (0 if damage == "both" else 4)
    assert results() == results("unbroken")


def test_a_full_disk_loses_no_earlier_checkpoint(config, wire, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    lifecycle.train(config("output_dir=unbroken"))
    folder = lifecycle.folder_of(config())
    with monkeypatch.context() as patch:
        wire.after(9, lambda: patch.setattr(os, "fsync", no_space))
        with pytest.raises(UserError, match=r"checkpoint\.pt: No space left on device\. Make room"):
            lifecycle.train(config())
    assert [tensor_files.load(path)["position"]["epoch"] for path in folder.checkpoints] == [2, 1]
    assert not list(folder.path.glob("*.partial"))
    lifecycle.train(config())
    assert results() == results("unbroken")


def test_a_finished_run_is_left_alone_unless_forced(config, wire):
    first, whole = lifecycle.train(config()), wire.count
    assert (lifecycle.train(config()), wire.count) == (first, whole)
    assert lifecycle.train(config("force=true"))["weights_sha256"] == first["weights_sha256"]
    assert wire.count == 2 * whole


def test_an_unscored_run_is_scored_later_without_training(config, wire):
    expected = lifecycle.train(config("output_dir=scored"))["test_error"]
    assert lifecycle.train(config("trainer.score_test=false"))["test_error"] is None
    assert not (lifecycle.folder_of(config()) / "predictions.npz").exists()
    wire.after(1, crash)
    assert lifecycle.train(config())["test_error"] == expected
    with np.load(lifecycle.folder_of(config()) / "predictions.npz") as saved:
        assert np.mean(saved["label"] != saved["predicted"]) == expected


@pytest.mark.parametrize("fast", ["true", "false"])
def test_a_diverged_run_is_finished_and_says_what_to_try(config, wire, fast):
    resolved = config("optimizer.lr=1e38", "init.range=10", f"trainer.fast={fast}")
    result, updates = lifecycle.train(resolved), wire.count
    assert (result["status"], result["test_error"]) == ("diverged", None)
    assert "optimizer.lr=1e+37" in result["message"]
    json.loads(
        (lifecycle.folder_of(resolved) / "result.json").read_text(), parse_constant=pytest.fail
    )
    assert (lifecycle.train(resolved), wire.count) == (result, updates)


def test_the_lock_keeps_a_second_process_off(config):
    folder = lifecycle.folder_of(config())
    folder.create(config())
    with folder.locked():
        assert folder.running()
        with pytest.raises(Busy, match="Another process is training"):
            lifecycle.train(config())
    assert not folder.running()


@pytest.mark.parametrize("name", ["result.json", "config.yaml"])
def test_a_run_of_a_newer_format_is_refused_and_untouched(config, name):
    lifecycle.train(config())
    folder = lifecycle.folder_of(config())
    newer = (
        (folder / name)
        .read_text()
        .replace('"format": 1', '"format": 2')
        .replace("format: 1", "format: 2")
    )
    (folder / name).write_text(newer)
    with pytest.raises(NewerFormat, match="Upgrade"):
        lifecycle.train(config("force=true"))
    assert (folder / name).read_text() == newer


def test_a_checkpoint_does_not_depend_on_the_path_that_trained_it(config, wire):
    wire.after(5, ctrl_c)
    with pytest.raises(Interrupted):
        lifecycle.train(config("trainer.fast=true"))
    result = lifecycle.train(config("trainer.fast=false", "trainer.threads=2"))
    assert result["status"] == "completed"
    assert wire.count == 4 * result["phases"][0]["epochs"] + 5 * result["phases"][1]["epochs"]


def test_a_checkpoint_that_cannot_be_read_just_now_is_kept(config, wire, monkeypatch):
    def stale(path):
        raise OSError(errno.ESTALE, "Stale file handle")

    resolved = config()
    wire.after(9, crash)
    lifecycle.train(resolved)
    monkeypatch.setattr(Path, "read_bytes", stale)
    assert lifecycle.train(resolved)["message"] == "Stale file handle."
    assert all(path.exists() for path in lifecycle.folder_of(resolved).checkpoints)


@pytest.mark.parametrize(
    ("precision", "native", "warns"),
    [("bf16", False, True), ("bf16", True, False), ("fp32", False, False)],
)
def test_bf16_without_the_instructions_is_warned_of(
    repro, tiny, monkeypatch, precision, native, warns
):
    monkeypatch.setattr(lifecycle.kernels, "native_bf16", lambda _: native)
    ran = repro("train", *tiny, f"trainer.precision={precision}")
    assert ("no test of bf16" in ran.out + ran.err) == warns
