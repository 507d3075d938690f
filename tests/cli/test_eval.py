"""repro eval."""

import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import TINY, blobs, write_folders, write_npz
from scipy.stats import binomtest

from repro import load_run
from repro.inference.metrics import metrics, wilson_interval
from repro.launch.evaluation import evaluate


def train(repro, *arguments, path="own.npz"):
    """Train briefly, so that some test examples are wrong. Returns the run's folder."""
    if not Path(path).exists():
        write_npz(path)
    settings = "dataset=custom", f"dataset.path={path}", *TINY, "trainer.max_epochs=1"
    return Path(repro("train", *settings, *arguments).out.split("Its folder is ")[1].strip())


def entries(repro, *arguments):
    return json.loads(repro("eval", *arguments, "--format", "json").out)


def probabilities(run, x):
    with torch.no_grad():
        return load_run(run)(torch.tensor(x[:, None])).softmax(1).double().numpy()


def test_the_metrics_match_a_calculation_by_hand():
    p = np.array([[0.9, 0.05, 0.05], [0.9, 0.05, 0.05], [0.25, 0.7, 0.05], [0.45, 0.35, 0.2]])
    found = metrics(np.log(p) + 7, np.array([0, 1, 1, 0]), ["a", "b", "c"])
    assert (found["error"], found["mistakes"], found["examples"]) == (0.25, 1, 4)
    assert found["log_loss"] == pytest.approx(-math.log(0.9 * 0.05 * 0.7 * 0.45) / 4)
    assert [list(entry.values()) for entry in found["classes"]] == [
        ["a", 2, 2 / 3, 1],
        ["b", 2, 1, 0.5],
        ["c", 0, None, None],
    ]
    assert found["calibration"]["ece"] == pytest.approx((2 * 0.4 + 0.3 + 0.55) / 4)
    assert [b["examples"] for b in found["calibration"]["bins"]] == [1, 1, 2]


@pytest.mark.parametrize(("count", "total"), [(0, 20), (3, 20), (20, 20), (94, 10_000)])
def test_the_interval_is_wilsons(count, total):
    expected = binomtest(count, total).proportion_ci(method="wilson")
    assert wilson_interval(count, total) == pytest.approx(tuple(expected), abs=1e-7)


def test_a_run_gets_its_stored_error_wherever_its_data_lies_and_is_left_alone(repro):
    run = train(repro, "trainer.max_examples=20")
    before = {path: path.read_bytes() for path in run.iterdir()}
    (entry,) = entries(repro, run.name[:6])
    assert entry["error"] == json.loads(before[run / "result.json"])["test_error"] > 0
    assert (entry["id"], entry["examples"]) == (run.name, 20)
    assert evaluate([run]) == [entry]
    assert entries(repro, run, "trainer.max_examples=null")[0]["examples"] == 30
    assert f"{entry['error']:.2%} ({entry['mistakes']} of 20)" in repro("eval", run).out

    shutil.move("own.npz", "moved.npz")
    repro("eval", run, fails="If it has moved, give dataset.path")
    assert entries(repro, run, "dataset.path=moved.npz") == [entry | {"data": "moved.npz"}]
    repro("eval", run, "--save-logits", run / "predictions.npz", fails="is a file of a run")
    assert {path: path.read_bytes() for path in run.iterdir()} == before


def test_training_examples_are_never_scored_unasked(repro):
    write_npz("own.npz", x_test=None, y_test=None)
    run = train(repro)
    assert entries(repro, run, "dataset=custom", "dataset.path=own.npz")[0]["examples"] == 30
    x, y = blobs(160)
    np.savez("own.npz", x, y)
    repro("eval", run, fails="has changed since")
    assert "Any example that it has seen" in repro("eval", run, "dataset.path=own.npz").err


@pytest.mark.parametrize("form", ["folders", "test folder", "npz", "test arrays", "larger colour"])
def test_other_data_is_scored_whole_and_its_classes_are_matched_by_name(repro, form):
    run = train(repro)
    x, y = blobs(30, seed=5)
    x, y = x[y > 0], y[y > 0]  # so that its class 0 is the run's class 1
    path = "other.npz"
    if form == "folders":
        path = write_folders(Path("other"), x, y)
    elif form == "test folder":
        write_folders(Path("other/train"), *blobs(6))
        path = write_folders(Path("other/test"), x, y).parent
    elif form == "npz":
        np.savez(path, x, y)
    elif form == "test arrays":
        np.savez(path, x_test=x, y_test=y)
    else:
        np.savez(path, np.stack([x.repeat(2, 1).repeat(2, 2)] * 3, 3), y)
        assert "so they are converted" in repro("eval", run, f"dataset.path={path}").err
    (entry,), p = entries(repro, run, f"dataset.path={path}"), probabilities(run, x)
    assert [c["examples"] for c in entry["classes"]] == [0, 10, 10]
    assert entry["split"] == ("test" if "test" in form else "all")
    if form != "larger colour":
        assert entry["error"] == (p.argmax(1) != y).mean()
        assert entry["log_loss"] == pytest.approx(-np.log(p[np.arange(20), y]).mean(), rel=1e-5)


def test_an_ensemble_averages_probabilities_by_class_name(repro):
    (x, y), (_, y_test) = blobs(150), blobs(30, seed=1)
    # Numbers sort as 2, 9, 10, but text as 10, 2, 9.
    names = np.array([2, 9, 10])
    write_npz("a.npz", y_train=names[y], y_test=names[y_test])
    write_npz("b.npz", y_train=names[y].astype(str), y_test=names[y_test].astype(str))
    np.savez("new.npz", x[:30], names[y[:30]])
    a, b = train(repro, path="a.npz"), train(repro, "seed=1", path="b.npz")
    mean = (probabilities(a, x[:30]) + probabilities(b, x[:30])[:, [1, 2, 0]]) / 2

    (entry,) = entries(repro, a, b, "dataset.path=new.npz", "--ensemble", "--save-logits", "e.npz")
    assert entry["runs"] == [a.name, b.name]
    assert entry["log_loss"] == pytest.approx(-np.log(mean[np.arange(30), y[:30]]).mean(), rel=1e-5)
    with np.load("e.npz") as saved:
        np.testing.assert_allclose(np.exp(saved["logits"]), mean, atol=1e-6)
        assert saved["classes"][saved["labels"]].tolist() == names[y[:30]].astype(str).tolist()
    assert len(entries(repro, a, b, "dataset.path=new.npz", "--save-logits", "both.npz")) == 2
    with np.load("both.npz") as saved:
        np.testing.assert_allclose(
            torch.tensor(saved["logits"]).softmax(2).mean(0), mean, atol=1e-6
        )
    assert "95% interval" in repro("eval", a, b).out.split("\n\n")[-1]
    repro("eval", a, b, "--ensemble", fails="are tested on different examples")


def test_what_cannot_be_evaluated_is_refused_with_the_cause(repro):
    run = train(repro)
    repro("eval", run, "architecture.width=3", fails="architecture.width: a run is evaluated as")
    repro("eval", run, "dataset.pth=x", fails="dataset.pth")
    repro("eval", "dataset=mnist", fails="Name at least one run")
    repro("eval", run, "dataset=mnist_sample", fails="does not know: '3', '4'")
    other = f"dataset.path={write_npz('other.npz', classes=2)}", "dataset.test_share=0.5"
    assert "dataset.test_share has no effect" in repro("eval", run, *other).err
    repro("eval", run, "dataset.path=nowhere", fails="nowhere does not exist")
