"""Every Python name, `_target_`, config key, command and flag of the release still works."""

import csv
import io
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from golden.compare import stored
from golden.record import CONF, PLAIN, folder_in, parameters, settings
from PIL import Image

from repro import load_run
from repro.nn import Maxout, MaxoutConv2d

PUBLIC, RUNS = stored("public_names"), stored("run_folders")
MLP, CNN = RUNS["mlp"]["id"], RUNS["cnn"]["id"]
OWN = "--config-dir", "own"


@pytest.fixture(autouse=True)
def _own_folder(_in_an_empty_folder):
    Path("own/study").mkdir(parents=True)


@pytest.mark.parametrize("name", PUBLIC["python"])
def test_a_python_name_or_target_takes_the_same_arguments(name):
    """A new parameter must be optional, and must not shift the positional ones."""
    before, now = PUBLIC["python"][name], parameters(name)
    positional = [parameter for parameter in before if parameter.startswith("positional")]
    assert now[: len(positional)] == positional and set(before) <= set(now)
    assert [p for p in now if p not in before and "=" not in p and "*" not in p] == []


def test_the_documented_attributes_are_there(release_outputs):
    network = load_run(MLP, output_dir="outputs")
    assert (network.classes, tuple(network.input_shape)) == (["0", "1", "2"], (1, 8, 8))
    assert Maxout(4, 3, pieces=2).affine(torch.ones(1, 4)).numel() == 3 * 2
    layer = MaxoutConv2d(1, 3, pieces=2, kernel_size=2)
    assert layer.affine(torch.ones(1, 1, 2, 2)).numel() == 3 * 2


OWN_PROBES = """
from repro.probes import Probe, Watcher

class Sizes(Probe):
    def measure(self, network, data):
        return {
            "first": len(network(data.train.first(5)[0])),
            "valid": sum(len(y) for _, y in data.valid.batches()),
            "test": sum(len(y) for _, y in data.test.batches()),
        }

class Calls(Watcher):
    def observe(self, network, data, memory):
        memory["calls"] = memory.get("calls", data.train.first(1)[1] * 0) + 1
        return {"calls": float(memory["calls"])}
"""


def test_a_probe_written_for_the_release_works(repro):
    Path("own/golden_probes.py").write_text(OWN_PROBES)
    probes = [f"+probes.{name}._target_=golden_probes.{name}" for name in ("Sizes", "Calls")]
    folder = folder_in(repro("train", *OWN, *PLAIN.split(), *probes).out)
    found = [json.loads(path.read_bytes())["values"] for path in sorted(folder.glob("probes/*"))]
    assert (found[0]["calls"], found[1]) == ([1, 2, 3, 4], {"first": 5, "valid": 24, "test": 30})


@pytest.mark.parametrize("choices", PUBLIC["configs"], ids=lambda choices: choices[:50])
def test_an_option_means_the_same_and_each_of_its_keys_can_be_overridden(repro, choices):
    # A mirror may move. An activation's keys come from its file, after the overrides are applied.
    expected = {k: v for k, v in PUBLIC["configs"][choices].items() if ".mirrors." not in k}
    fixed = "architecture.activation"
    overrides = [f"{k}={json.dumps(v)}" for k, v in expected.items() if not k.startswith(fixed)]
    for typed in ([], overrides):
        shown = settings(repro("train", *choices.split(), *typed, "--show").out)
        assert {key: shown.get(key, "missing") for key in expected} == expected


def test_the_keys_that_are_null_by_default_can_be_set(repro):
    values = {
        "name": "mine",
        "data_dir": "data",
        "dataset.path": "cats",
        "dataset.size": 6,
        "architecture.depth": 1,
        "architecture.width": 2,
        "architecture.pieces": 3,
        "architecture.widen": "filters",
        "trainer.max_epochs": 4,
        "trainer.max_examples": 5,
        "trainer.threads": 1,
        "wandb.entity": "team",
        "wandb.group": "group",
        "wandb.job_type": "arm",
    }
    added = {
        "architecture.layers.1.dropout": 0.1,
        "architecture.layers.1.rescale": False,
        "architecture.layers.1.lr_scale": 0.5,
        "architecture.layers.1.init.range": 0.2,
    }
    overrides = [f"{k}={v}" for k, v in values.items()] + [f"+{k}={v}" for k, v in added.items()]
    shown = settings(repro("train", "dataset=custom", *overrides, "--show").out)
    assert {key: shown.get(key) for key in values | added} == values | added


def test_each_study_is_still_a_target_of_make():
    targets = [*PUBLIC["studies"], "demo", "report", "setup", "test", "test-slow", "lint"]
    command = ["make", "--dry-run", "-C", CONF.parent, *targets]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert [name for name in PUBLIC["studies"] if f"repro study {name} " not in printed] == []


@pytest.mark.parametrize("flag", ["-m", "--multirun"])
def test_a_sweep(repro, release_outputs, flag):
    out = repro("train", flag, *OWN, *PLAIN.split(), "optimizer.lr=0.1,1e-1").out
    assert "1 completed" in out and len(list(Path("outputs/sweeps").iterdir())) == 1


def test_a_study(repro, release_outputs):
    study = {
        "title": "Mine",
        "seeds": 2,
        "overrides": PLAIN.split(),
        "arms": {"a": {"label": "A"}},
        "claims": [{"id": "mine", "kind": "number", "text": "Mine", "arm": "a", "paper": 0.5}],
    }
    study["claims"][0]["test_examples"] = 30
    Path("own/study/mine.yaml").write_text(json.dumps(study))
    assert MLP in repro("study", "mine", *OWN, "--dry-run").out
    repro("study", "mine", *OWN, "seeds=1")
    claims = {c["id"]: c for c in json.loads(Path("outputs/report/claims.json").read_bytes())}
    result = json.loads(Path("outputs/runs", MLP, "result.json").read_bytes())
    assert (claims["mine"]["n"], claims["mine"]["mean"]) == (1, result["test_error"])


def test_a_search(repro):
    keys = {
        "seed": 1,
        "shrink": 0.5,
        "space": "['optimizer.l2=interval(0,0.001)']",
        "rate_stage": "{trials:2,epochs:1,examples:50}",
        "stages": "[{trials:1,epochs:1}]",
    }
    out = repro("search", *OWN, *PLAIN.split(), *(f"search.{k}={v}" for k, v in keys.items())).out
    assert out.splitlines()[-1].startswith("repro train") and "optimizer.l2=" in out


def test_runs_and_report(repro, release_outputs):
    def listed(*arguments):
        return json.loads(repro("runs", *arguments, "--format", "json").out)

    assert [row["seed"] for row in listed("--sort", "seed", "--reverse")] == [3, 2, 1, 0, 0, 0]
    assert "architecture.width" in [row["key"] for row in listed(MLP, CNN, "--diff")]
    assert [row["test_error_n"] for row in listed("seed=1", "--group")] == [1]
    assert len(list(csv.DictReader(io.StringIO(repro("runs", "--format", "csv").out)))) == 6
    assert MLP in repro("runs", "--format", "text", "output_dir=outputs").out
    repro("runs", MLP, "--delete-checkpoints", "--yes")
    assert not Path("outputs/runs", MLP, "weights.pt").exists()
    repro("report", *OWN, "output_dir=outputs")
    assert Path("outputs/report/index.html").exists()


def test_data(repro):
    assert "150 training and 30 test" in repro("data", "custom", "dataset.path=small.npz", *OWN).out


def test_predict(repro, release_outputs):
    with np.load("small.npz") as data:
        Image.fromarray(255 - data["x_test"][0]).save("a.png")
    out = repro("predict", MLP, "a.png", "--top", 1, "--invert", *OWN, "output_dir=outputs").out
    probability, label = torch.tensor(RUNS["mlp"]["logits"][0]).softmax(0).max(0)
    assert out.startswith(f"a.png: {label}") and out.count("%") == 1
    assert f"{probability:.1%}" in out


@pytest.mark.parametrize("flag", ["-o", "--output"])
def test_export(repro, release_outputs, flag):
    repro("export", MLP, flag, "net.pt2", *OWN, "output_dir=outputs")
    with np.load("small.npz") as data:
        found = torch.export.load("net.pt2").module()(torch.Tensor(data["x_test"][:4, None]))
    np.testing.assert_allclose(found, RUNS["mlp"]["logits"], rtol=0, atol=1e-4)


def test_bench_and_wandb_take_their_arguments(repro):
    """They are refused only after parsing. tests/end_to_end runs both commands in full."""
    repro("bench", "mnist_mlp", "--no-compile", *OWN, "--rounds", 0, fails="--rounds")
    for action in ("upload", "dashboard"):
        repro("wandb", action, *OWN, "wandb.mode=disabled", fails="wandb login")
