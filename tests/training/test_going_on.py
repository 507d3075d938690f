"""A longer run goes on from a shorter one, and a stopped run can be used."""

import re

import pytest
import torch
from helpers import ctrl_c, only_run, untimed

from repro import load_run
from repro.errors import UserError
from repro.inference import tensor_files
from repro.signals import Interrupted
from repro.training import lifecycle

EARLY = "protocol.patience=1 optimizer.lr=1e-6"  # so that the first phase ends in its epoch 2


def train(config, *overrides):
    resolved = config(*" ".join(overrides).split())
    lifecycle.train(resolved)
    return lifecycle.folder_of(resolved)


def outcome(folder):
    result = folder.result()
    probes = [path.read_text() for path in sorted(folder.path.glob("probes/*"))]
    return result["weights_sha256"], result["phases"], untimed(folder), probes


def epochs_trained(folder):
    return len(re.findall(r"holdout .* images/s|full .* images/s", folder.log.read_text()))


@pytest.mark.parametrize(
    "recipe",
    [
        "protocol=holdout probes=[clean_error]",
        "protocol=continue",
        "protocol=retrain",
        "protocol=retrain_epochs",
        "protocol=finetune schedule=plateau schedule.patience=1",
        "protocol=full",
        "protocol=full optimizer=adamw trainer.ema=0.9 architecture.batch_norm=true",
        "protocol=continue trainer.ema=0.9 augment=mixup schedule=cosine schedule.epochs=9",
    ],
)
def test_going_on_ends_in_the_same_bits_as_a_fresh_run(config, recipe):
    train(config, recipe, "trainer.max_epochs=2")
    longer = train(config, recipe, "trainer.max_epochs=4")
    fresh = train(config, recipe, "trainer.max_epochs=4 output_dir=fresh")
    assert (epochs_trained(longer), epochs_trained(fresh)) == (2, 4)
    assert outcome(longer) == outcome(fresh)


@pytest.mark.parametrize(
    ("shorter", "longer", "epochs"),
    [
        ("protocol=full protocol.epochs=2", "protocol=full", 1),
        ("protocol=holdout trainer.max_epochs=2", "protocol=continue", 1),
        (f"protocol=holdout {EARLY}", f"protocol=holdout {EARLY} trainer.max_epochs=null", 0),
        (f"protocol=retrain {EARLY}", f"protocol=retrain {EARLY} trainer.max_epochs=5", 0),
    ],
)
def test_other_shorter_runs_serve_too(config, shorter, longer, epochs):
    train(config, shorter)
    went_on = train(config, longer)
    assert epochs_trained(went_on) == epochs
    assert outcome(went_on) == outcome(train(config, longer, "output_dir=fresh"))


def test_it_goes_on_from_the_longest_run_that_has_its_state(config):
    first, second, third = (train(config, f"trainer.max_epochs={n}") for n in (1, 2, 3))
    assert [epochs_trained(folder) for folder in (first, second, third)] == [1, 1, 1]
    third.last_state.write_bytes(b"damaged")
    assert f"shorter run {second.id}," in train(config, "trainer.max_epochs=4").log.read_text()


@pytest.mark.parametrize(
    ("recipe", "reason"),
    [("schedule=cosine", "depends on the run's length"), ("seed=0", "has no last_state.pt")],
)
def test_it_says_why_it_starts_afresh(config, repro, recipe, reason):
    train(config, recipe, "trainer.max_epochs=2")
    if recipe == "seed=0":
        repro("runs", "--delete-checkpoints", "--yes")
        assert not list(only_run().folder.path.glob("*.pt"))
    longer = train(config, recipe)
    assert reason in longer.log.read_text() and epochs_trained(longer) == 3


def test_force_starts_afresh_and_a_run_that_stops_early_keeps_no_state(config):
    train(config, "trainer.max_epochs=2")
    assert epochs_trained(train(config, "force=true")) == 3
    early = train(config, "protocol=retrain_epochs", EARLY)
    assert [path.name for path in early.path.glob("*.pt")] == ["weights.pt"]


def stopped(config, wire, updates, *overrides):
    resolved = config("preprocess=gcn_zca", *overrides)
    wire.after(updates, ctrl_c)
    with pytest.raises(Interrupted):
        lifecycle.train(resolved)
    return lifecycle.folder_of(resolved)


@pytest.mark.parametrize(
    ("protocol", "updates", "epochs"), [("holdout", 10, 2), ("retrain", 14, 3)]
)
def test_a_stopped_run_gives_its_best_weights_so_far(config, wire, protocol, updates, epochs):
    folder = stopped(config, wire, updates, f"protocol={protocol}")
    with pytest.warns(UserWarning, match="is unfinished. These are its best weights so far"):
        so_far, pixels = load_run(folder.id), torch.rand(4, 1, 8, 8) * 255
    finished = train(config, f"preprocess=gcn_zca protocol=holdout trainer.max_epochs={epochs}")
    assert torch.equal(so_far(pixels), load_run(finished.id)(pixels))
    assert so_far.classes == ["0", "1", "2"]


def test_a_stopped_run_with_no_validation_gives_its_latest_weights(config, wire):
    folder = stopped(config, wire, 2, "protocol=full")
    latest = tensor_files.load(folder.checkpoints[0])["network"]
    with pytest.warns(UserWarning, match="latest weights, after 2 updates"):
        loaded = load_run(folder.id).network.state_dict()
    assert tensor_files.sha256(loaded) == tensor_files.sha256(latest)
    folder.checkpoint_inputs.unlink()  # as in a run of an earlier release
    with pytest.raises(UserError, match="Resume it for a moment"):
        load_run(folder.id)


def test_a_kill_just_after_the_last_checkpoint_does_not_lose_the_state(config, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    resolved = config("protocol=full", "trainer.max_epochs=1")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(lifecycle.checkpoint.Checkpointer, "_keep_last_state", killed)
        lifecycle.train(resolved)
    lifecycle.train(resolved)
    assert lifecycle.folder_of(resolved).last_state.exists()


@pytest.mark.parametrize(("protocol", "updates"), [("holdout", 5), ("full", 6)])
def test_a_stopped_run_gives_its_averaged_weights(config, wire, protocol, updates):
    recipe = (
        f"protocol={protocol} trainer.ema=0.9 architecture.batch_norm=true trainer.max_examples=64"
    )
    folder = stopped(config, wire, updates, *recipe.split())
    with pytest.warns(UserWarning, match="is unfinished"):
        so_far, pixels = load_run(folder.id), torch.rand(4, 1, 8, 8) * 255
    finished = train(config, f"{recipe} preprocess=gcn_zca trainer.max_epochs=2")
    assert torch.equal(so_far(pixels), load_run(finished.id)(pixels))
