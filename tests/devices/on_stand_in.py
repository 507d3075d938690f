"""Training on the stand-in accelerator. test_accelerator.py runs these in a process of their own.

To run them alone: pytest tests/devices/on_stand_in.py
"""

import itertools
import json
import re
from pathlib import Path

import pandas as pd
import pytest
import torch
from devices import stand_in
from helpers import blobs, ctrl_c, only_run, results

from repro import load_run
from repro.compose.composer import Composer
from repro.inference import tensor_files
from repro.kernels import native
from repro.runs.measurement import Measurement
from repro.signals import Interrupted
from repro.training import lifecycle
from repro.training.diagnostics.probing import probe_ids
from repro.training.display import Display
from repro.training.preparation import resolve_config
from repro.training.step import Step

CONV = ["architecture=maxout_cifar_small", "architecture.width=2", "architecture.depth=1"]
SHORT = ["trainer.max_epochs=1", "trainer.max_examples=48", "trainer.batch_size=8"]

only_cuda = pytest.mark.parametrize("kind", ["cuda"], indirect=True)
# One run in place of two: it is captured as on CUDA, and refused float64 as on MPS.
as_both = pytest.mark.parametrize("kind", ["cuda and mps"], indirect=True)


@pytest.fixture(scope="module", autouse=True)
def _installed():
    stand_in.install()


@pytest.fixture(params=["cuda", "mps"], autouse=True)
def kind(request):
    stand_in.state.kind, stand_in.state.replays = request.param, 0
    return request.param


@pytest.fixture
def on_device(config):
    return lambda *words: config("trainer.device=auto", "trainer.batch_size=16", *words)


def train(config):
    result = lifecycle.train(config, bar=False)
    assert result["status"] == "completed", lifecycle.folder_of(config).log.read_text("utf-8")
    assert result["provenance"]["device"] == "sim:0"
    return result


def final_weights(output_dir):
    return load_run(only_run(output_dir).folder.path).state_dict()


def test_the_stand_in_refuses_what_the_real_device_does(kind):
    x = torch.ones(2, device="sim:0")
    with pytest.raises(RuntimeError, match="same device"):
        x + torch.ones(2)
    with pytest.raises((RuntimeError, TypeError)):
        x.numpy()
    if kind == "mps":
        with pytest.raises(TypeError, match="float64"):
            x.double()
    else:
        with pytest.raises(RuntimeError, match="capturing"), stand_in.capture(stand_in.Graph()):
            x.sum().item()


def every_option():
    """Overrides for a few runs that between them take each option of each group."""
    composer = Composer()
    groups = {
        group: [f"{group}={option}" for option in composer.options(group)]
        for group in ("optimizer", "schedule", "protocol", "init", "preprocess", "augment", "loss")
    }
    groups["init"].remove("init=from_run")  # which needs a run, and has a test of its own
    groups["activation"] = [f"architecture.activation={o}" for o in composer.options("activation")]
    rows = zip(*map(itertools.cycle, groups.values()), strict=True)
    return list(itertools.islice(rows, max(map(len, groups.values()))))


@as_both
@pytest.mark.parametrize("words", every_option(), ids=lambda words: words[0])
def test_every_option(tiny, words):
    own = [word for word in tiny if not word.startswith(("init.", "architecture.pieces"))]
    train(resolve_config(Composer().config([*own, "trainer.device=auto", *SHORT, *words])))


@as_both
@pytest.mark.parametrize(
    "words",
    [
        CONV,
        [*CONV, "trainer.precision=bf16"],
        ["architecture.batch_norm=true", "optimizer.l2=0.01"],
    ],
    ids=["convolution", "bf16", "batch norm and weight decay"],
)
def test_other_networks_and_precisions(on_device, words):
    train(on_device(*SHORT, *words))


@as_both
def test_a_run_on_the_device_does_not_compile_the_cpus_kernels(on_device, monkeypatch):
    monkeypatch.setattr(native, "load", lambda: pytest.fail("the C++ kernels were asked for"))
    train(on_device(*SHORT, *CONV, "probes=[clean_error]"))


def test_every_probe(on_device):
    names = ",".join(Composer().options("probes"))
    config = on_device(*SHORT, f"probes=[{names}]", "probes.averaging.counts=[1,2]")
    train(config)
    for probe_id in probe_ids(config).values():
        assert Measurement.is_sound(lifecycle.folder_of(config).probe(probe_id))


def test_a_run_that_stays_at_chance_gets_advice(on_device):
    config = on_device("init.range=0.005", "protocol=holdout", "optimizer.lr=1e-6")
    (advice,) = train(config)["advice"]
    assert advice.startswith("Training stalled") and "init.range=" in advice


def test_the_device_learns_what_the_cpu_does(on_device):
    words = "architecture.dropout=0", "architecture.input_dropout=0", "protocol=holdout"
    train(on_device(*words))
    lifecycle.train(on_device(*words, "trainer.device=cpu", "output_dir=cpu"), bar=False)
    ours, cpus = (
        [row["train/loss"] for row in only_run(root).folder.rows()] for root in ("outputs", "cpu")
    )
    assert ours == pytest.approx(cpus, rel=1e-3)


@only_cuda
@pytest.mark.parametrize("optimizer", ["paper_mnist_mlp", "adamw"])
def test_the_graph_follows_the_schedule_and_the_masks_as_the_eager_step_does(on_device, optimizer):
    words = "schedule=cosine", "augment=window_flip", "augment.pad=1", "protocol=holdout"
    words += f"optimizer={optimizer}", "+architecture.layers.0.lr_scale=0.5"
    train(on_device(*words, "trainer.fast=false", "output_dir=eager"))
    assert stand_in.state.replays == 0
    train(on_device(*words))
    assert stand_in.state.replays > 0
    torch.testing.assert_close(final_weights("outputs"), final_weights("eager"))


@only_cuda
@pytest.mark.parametrize("optimizer", ["adam", "nesterov"])
def test_an_optimizer_that_steps_outside_the_graph_gives_the_eager_result(on_device, optimizer):
    words = f"optimizer={optimizer}", "optimizer.l2=0.01", "schedule=cosine", "protocol=full"
    train(on_device(*words, "trainer.fast=false", "output_dir=eager"))
    train(on_device(*words))
    assert stand_in.state.replays > 0
    torch.testing.assert_close(final_weights("outputs"), final_weights("eager"))


@as_both
@pytest.mark.parametrize(
    "words",
    [
        "loss=adversarial loss.label_smoothing=0.1 trainer.clip_norm=0.5 trainer.ema=0.9",
        "optimizer=adamw augment=window_flip_mixup loss.label_smoothing=0.1 activation=gelu "
        "trainer.clip_norm=0.5 trainer.ema=0.9 architecture.batch_norm=true schedule.warmup=6",
        "optimizer=muon augment=mixup loss=adversarial activation=swiglu " + " ".join(CONV),
    ],
    ids=["momentum", "adamw", "muon"],
)
def test_the_graph_gives_the_eager_result_with_the_options_of_the_step(on_device, words):
    words = *words.split(), "protocol=holdout", "trainer.max_epochs=1"
    train(on_device(*words, "trainer.fast=false", "output_dir=eager"))
    train(on_device(*words))
    assert stand_in.state.replays > 0
    torch.testing.assert_close(final_weights("outputs"), final_weights("eager"))


@only_cuda
def test_an_augmentation_that_draws_on_the_cpu_is_not_frozen_into_a_graph(on_device):
    flip = "++augment={_target_:torchvision.transforms.RandomHorizontalFlip}"
    train(on_device(*SHORT, flip))
    assert stand_in.state.replays == 0


@only_cuda
def test_a_failed_capture_warns_once_and_training_gives_the_eager_result(repro, tiny, monkeypatch):
    compute_gradients = Step._compute_gradients

    def wait_for_the_device(step, indices):
        compute_gradients(step, indices)
        step.totals[0].item()  # which a capture does not allow

    words = *tiny, "trainer.device=auto", "protocol=continue"
    repro("train", *words, "trainer.fast=false", "output_dir=eager")
    monkeypatch.setattr(Step, "_compute_gradients", wait_for_the_device)
    assert repro("train", *words).err.count("CUDA could not record a step") == 1
    assert stand_in.state.replays == 0 and len(only_run().result["phases"]) == 2
    torch.testing.assert_close(final_weights("outputs"), final_weights("eager"))


@pytest.mark.parametrize(
    ("kind", "epochs"), [("cuda", [1, 4]), ("mps", [1, 2, 3, 4])], indirect=["kind"]
)
def test_on_cuda_only_the_first_and_last_epochs_are_saved(on_device, monkeypatch, epochs):
    saved, save = [], tensor_files.save

    def spy(path, content, backup=None):
        if "position" in content:
            saved.append((path.name, content["position"]["epoch"]))
        save(path, content, backup)

    monkeypatch.setattr(tensor_files, "save", spy)
    monkeypatch.setattr("repro.training.checkpoint.GPU_SECONDS_BETWEEN_CHECKPOINTS", float("inf"))
    train(on_device("protocol=full", "trainer.max_epochs=4", "trainer.checkpoint_seconds=1e9"))
    assert saved == [*(("checkpoint.pt", epoch) for epoch in epochs), ("last_state.pt", 4)]


@as_both
def test_the_doctor_passes(repro):
    out = repro("doctor", "trainer.device=auto", "trainer.threads=1").out
    passed = re.findall(r"^ok +(sim:0|\w+ fast path|\w+ resuming)", out, re.MULTILINE)
    assert passed == ["sim:0", "MLP fast path", "MLP resuming", "CNN fast path", "CNN resuming"]
    assert stand_in.state.replays > 0


def test_a_resumed_run_equals_an_unbroken_one(on_device, monkeypatch):
    words = "trainer.max_epochs=2", "augment=window_flip", "augment.pad=1", "trainer.ema=0.9"
    train(on_device(*words, "output_dir=unbroken"))
    batches, stops = itertools.count(1), 0
    monkeypatch.setattr(Display, "batch", lambda *_: next(batches) % 7 or ctrl_c())
    while not lifecycle.is_done(config := on_device(*words), lifecycle.folder_of(config)):
        torch.manual_seed(stops)  # a new process would not inherit the generators
        try:
            train(config)
        except Interrupted:
            stops += 1
    assert stops > 2 and results() == results("unbroken")


@as_both
def test_a_run_from_the_device_is_scored_loaded_and_exported(on_device, repro):
    result = train(on_device("protocol=holdout"))
    run = only_run()
    images, labels = blobs(30, seed=1)
    x = torch.tensor(images)[:, None].float()
    logits = load_run(run.id)(x)
    assert (logits.argmax(1).numpy() != labels).mean() == result["test_error"] < 0.5
    repro("export", run.id, "-o", "net.pt2")
    torch.testing.assert_close(torch.export.load("net.pt2").module()(x), logits)


@as_both
def test_a_table_is_trained_and_evaluated_on_the_device(repro):
    x, y = blobs(90)
    pd.DataFrame(x.reshape(90, -1)).assign(label=y).to_csv("t.csv")
    table = "dataset=custom", "dataset.path=t.csv", "architecture.width=4", "augment=mixup"
    result = train(resolve_config(Composer().config([*table, *SHORT])))
    run, scores = only_run().id, []
    for device in ("auto", "cpu"):
        out = repro("eval", run, f"trainer.device={device}", "--format", "json").out
        scores += json.loads(out)
    assert scores[0]["error"] == result["test_error"]
    assert scores[0]["log_loss"] == pytest.approx(scores[1]["log_loss"], rel=1e-4)


@as_both
def test_a_whole_model_is_fine_tuned_and_evaluated_on_the_device(on_device, repro):
    Path("device_models.py").write_text(
        "from torch import nn\n"
        "def small(): return nn.Sequential(\n"
        "    nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.ReLU(), nn.Flatten(), nn.Linear(72, 3))"
    )
    words = "architecture=device_models.small", "trainer.ema=0.9", "optimizer=adamw", *SHORT
    train(on_device(*words))
    source = only_run().id
    data = [o for o in on_device().origin.overrides if o.startswith("dataset")]
    tuning = *data, *words[1:], "init=from_run", f"init.run={source}", "architecture.freeze=1"
    train(config := resolve_config(Composer().config(tuning)))
    tuned = lifecycle.folder_of(config).id
    assert "Log loss" in repro("eval", source, tuned, "--ensemble", "--save-logits", "l.npz").out
