"""Each protocol does what the paper and the authors' code say."""

from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import blobs, untimed, write_npz

from repro import load_run
from repro.data.examples import Examples
from repro.kernels.dense_step import DenseStack
from repro.nn.network import Network
from repro.training import lifecycle
from repro.training.loop import Trainer, in_batches
from repro.training.preparation import load_images, prepare_data
from repro.training.step import Step


def train(config):
    result = lifecycle.train(config)
    assert result["status"] == "completed", result
    rows = lifecycle.folder_of(config).rows()
    return result, *([row for row in rows if row["phase"] == p["phase"]] for p in result["phases"])


@pytest.fixture
def updates(monkeypatch):
    """Every update's indices, learning rate, momentum, and whether it began with no velocity."""
    seen, call = [], Step.__call__

    def spy(step, indices, lr, momentum):
        seen.append((indices.tolist(), lr, momentum, not step.optimizer.state))
        call(step, indices, lr, momentum)

    monkeypatch.setattr(Step, "__call__", spy)
    return seen


def test_holdout_stops_after_its_patience_and_keeps_the_earliest_best(config):
    result, rows = train(config("protocol=holdout", "protocol.patience=3", "trainer.max_epochs=60"))
    errors, (phase,) = [row["valid/error"] for row in rows], result["phases"]
    best = errors.index(min(errors)) + 1
    assert (phase["stopped"], phase["best_epoch"], len(rows)) == ("patience", best, best + 3)
    assert result["valid_error"] == min(errors) < 0.2
    cut_there, _ = train(config("protocol=holdout", f"trainer.max_epochs={best}"))
    assert cut_there["weights_sha256"] == result["weights_sha256"]


@pytest.mark.parametrize(
    ("count", "size", "last"),
    [(5001, 100, [51, 50]), (125, 100, [100, 25]), (40_000, 128, [128, 64]), (3, 100, [3])],
)
def test_a_last_batch_of_a_few_examples_is_evened_out(count, size, last):
    batches = in_batches(torch.arange(count), size)
    assert [len(batch) for batch in batches[-2:]] == last and len(batches) == -(-count // size)
    assert torch.cat(batches).tolist() == list(range(count))


def test_each_epoch_is_a_new_order_with_its_short_batch(config, updates):
    resolved = config("protocol=holdout", "trainer.max_epochs=2")
    train(resolved)
    assert [len(indices) for indices, *_ in updates] == [32, 32, 32, 30] * 2
    first, second = (
        [i for indices, *_ in part for i in indices] for part in (updates[:4], updates[4:])
    )
    assert first != second
    assert sorted(first) == sorted(second) == prepare_data(resolved).train.tolist()


@pytest.mark.parametrize(("protocol", "decays"), [("continue", True), ("continue_cnn", False)])
def test_continue_goes_on_from_the_best_epoch_with_all_the_data(config, updates, protocol, decays):
    words = "schedule.factor=1.01", "optimizer.ramp.saturate=20", "trainer.max_epochs=12"
    result, first, second = train(config(f"protocol={protocol}", *words))
    best, later = result["phases"][0]["best_epoch"], updates[4 * len(first) :]
    assert best < len(first)
    assert sorted(i for indices, *_ in later[:5] for i in indices) == list(range(150))
    expected = [0.1 / 1.01 ** (4 * best + (t if decays else 0)) for t in range(len(later))]
    assert [lr for _, lr, _, _ in later] == pytest.approx(expected)
    assert {momentum for _, _, momentum, _ in later} == {first[best - 1]["momentum"]}
    assert [fresh for *_, fresh in later[:2]] == [True, False]
    assert not any("valid/error" in row for row in second)
    assert result["valid_error"] == first[best - 1]["valid/error"]


@pytest.mark.parametrize(
    ("protocol", "loss"),
    [("continue", "dropout_loss"), ("continue_cnn", "loss"), ("retrain", "loss")],
)
def test_the_second_phase_ends_when_the_loss_first_matches(config, protocol, loss):
    words = "protocol.patience=3", "trainer.max_epochs=80"
    result, _, second = train(config(f"protocol={protocol}", *words))
    outcome, losses = result["phases"][1], [row[f"former_valid/{loss}"] for row in second]
    assert outcome["stopped"] == "matched"
    assert losses[-1] <= outcome["target_loss"] < min(losses[:-1], default=np.inf)

    holdout = config("protocol=holdout", *words)
    train(holdout)
    images, indices = load_images(holdout), prepare_data(holdout).train
    logits = load_run(lifecycle.folder_of(holdout).path)(torch.from_numpy(images.x_train[indices]))
    clean = torch.nn.functional.cross_entropy(
        logits, torch.from_numpy(images.y_train[indices])
    ).item()
    if loss == "loss":
        assert outcome["target_loss"] == pytest.approx(clean, rel=1e-4)
    else:
        assert outcome["target_loss"] > 1.1 * clean


def test_retrain_starts_afresh_and_can_match_the_epochs(config):
    result, first, second = train(config("protocol=retrain_epochs", "trainer.max_epochs=12"))
    assert len(second) == result["phases"][0]["best_epoch"]
    assert second[0]["train/loss"] == pytest.approx(first[0]["train/loss"], rel=0.1)
    assert second[0]["train/loss"] > 1.3 * first[-1]["train/loss"]


def test_finetune_never_trains_on_the_validation_examples(config, updates):
    resolved = config("protocol=finetune", "protocol.patience=2", "trainer.max_epochs=30")
    result, first, second = train(resolved)
    assert not {i for indices, *_ in updates for i in indices} & set(
        prepare_data(resolved).valid.tolist()
    )
    best = first[result["phases"][0]["best_epoch"] - 1]
    assert [(r["lr"], r["momentum"]) for r in second] == [
        (pytest.approx(best["lr"] / 10, rel=1e-4), 0.9)
    ] * len(second)
    assert result["phases"][1]["valid_error"] <= result["valid_error"]


def test_full_has_no_validation(config, updates):
    result, rows = train(config("protocol=full", "protocol.epochs=2"))
    assert (len(rows), result["valid_error"]) == (2, None)
    assert sum(len(indices) for indices, *_ in updates) == 2 * 150


@pytest.mark.parametrize("protocol", ["continue", "retrain", "finetune"])
def test_a_finished_holdout_run_serves_as_the_first_phase(config, updates, protocol):
    alone, shared = (config(f"protocol={protocol}", f"output_dir={name}") for name in "ab")
    expected, *_ = train(alone)
    whole = len(updates)
    train(config("protocol=holdout", "output_dir=b"))
    result, *_ = train(shared)
    assert len(updates) == 2 * whole
    assert result["weights_sha256"] == expected["weights_sha256"]
    assert untimed(lifecycle.folder_of(shared)) == untimed(lifecycle.folder_of(alone))


@pytest.mark.parametrize("protocol", ["holdout", "continue", "retrain", "finetune", "full"])
def test_other_test_labels_change_nothing_but_the_test_error(config, protocol):
    wrong = write_npz(Path("wrong.npz"), y_test=(blobs(30)[1] + 1) % 3)
    words = (
        f"protocol={protocol}",
        "preprocess=gcn_zca",
        "trainer.max_examples=25",
        "trainer.max_epochs=12",
        "optimizer.lr=0.02",
        "trainer.batch_size=8",
    )
    a, b = config(*words), config(*words, f"dataset.path={wrong}")
    (first, *_), (second, *_) = train(a), train(b)
    assert untimed(lifecycle.folder_of(a)) == untimed(lifecycle.folder_of(b))
    for key in first.keys() - {"test_error", "id", "provenance"}:
        assert first[key] == second[key]
    ours, theirs = (dict(np.load(lifecycle.folder_of(c) / "predictions.npz")) for c in (a, b))
    assert (ours["confidence"] == theirs["confidence"]).all()
    assert (ours["label"] != theirs["label"]).all()
    assert first["test_error"] == np.mean(ours["predicted"] != ours["label"])
    assert second["test_error"] == np.mean(ours["predicted"] != theirs["label"])


@pytest.mark.parametrize("fast", ["true", "false"])
def test_augmented_images_reach_the_model_and_evaluation_images_are_untouched(
    config, monkeypatch, fast
):
    resolved, seen = (
        config("augment=window_flip", "augment.pad=2", "protocol=holdout", f"trainer.fast={fast}"),
        {True: [], False: []},
    )
    examples: Examples = prepare_data(resolved).examples
    originals = {image.numpy().tobytes() for image in examples.x}
    originals |= {(image / np.float32(255)).tobytes() for image in load_images(resolved).x_test}

    def spy(network, x):
        seen[network.training] += [image.numpy().tobytes() in originals for image in x]
        return torch.nn.Sequential.forward(network, x)

    def spy_on_compiled(stack, x, *rest):
        seen[True] += [image.numpy().tobytes() in originals for image in x]
        compiled(stack, x, *rest)

    compiled = DenseStack.step
    monkeypatch.setattr(DenseStack, "step", spy_on_compiled)
    monkeypatch.setattr(Network, "forward", spy)
    monkeypatch.setattr("repro.training.results.advise", lambda *_: [])  # it tries nets of its own
    train(resolved)
    assert len(seen[True]) == 3 * 126 and np.mean(seen[True]) < 0.1  # 1 draw in 50 changes nothing
    # Validation, the training loss, the check of the trained and the saved network, and the test.
    assert len(seen[False]) == 3 * 24 + 126 + 2 * 64 + 30 and all(seen[False])


def test_any_optimizer_gets_lr_scale_max_norm_and_weight_decay(config):
    words = [
        "optimizer._target_=torch.optim.SGD",
        "optimizer.momentum=0",
        "~optimizer.ramp",
        "optimizer.l2=0.5",
    ]
    words += ["+architecture.layers.0.lr_scale=0.25", "architecture.layers.1.max_norm=0.05"]
    resolved = config(*words, "architecture.dropout=0", "architecture.input_dropout=0")
    data = prepare_data(resolved)
    network = Trainer(resolved, data).network
    x, y = data.examples[data.train]
    before = network.h0.layer.weight.detach().clone()
    (gradient,) = torch.autograd.grad(
        torch.nn.functional.cross_entropy(network(x), y), network.h0.layer.weight
    )
    Step(resolved, network, data.examples)(data.train, 0.1, None)
    torch.testing.assert_close(network.h0.layer.weight, before - 0.025 * (gradient + 0.5 * before))
    assert network.h1.layer.weight.norm(dim=1).tolist() == pytest.approx([0.05] * 32)


@pytest.mark.parametrize(
    ("protocol", "reused"), [("retrain", True), ("retrain_epochs", True), ("continue", False)]
)
def test_retraining_starts_from_a_holdout_run_without_weights(config, updates, protocol, reused):
    alone, shared = (config(f"protocol={protocol}", f"output_dir={name}") for name in "ab")
    expected, *_ = train(alone)
    whole = len(updates)
    holdout = config("protocol=holdout", "output_dir=b")
    train(holdout)
    first_phase = len(updates) - whole
    lifecycle.folder_of(holdout).weights.unlink()
    result, *_ = train(shared)
    assert len(updates) == 2 * whole + (0 if reused else first_phase)
    assert result["weights_sha256"] == expected["weights_sha256"]
    assert result["phases"] == expected["phases"]
