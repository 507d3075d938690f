"""The losses, mixup, gradient clipping, averaged weights and warm-up, chosen as a user would."""

import copy
import math
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import only_run, results, train_with_stops
from scipy import stats
from torch import nn

from repro import load_run
from repro.compose.composer import Composer
from repro.data.augment import Mixup, WindowAndFlip, changes_labels
from repro.data.examples import Examples
from repro.errors import UserError
from repro.inference.build import build_network
from repro.nn import fast_paths
from repro.nn.losses import Adversarial
from repro.runs.identity import run_id
from repro.training import lifecycle
from repro.training.average import WeightAverage
from repro.training.build import build_schedule
from repro.training.fast_steps import make_step
from repro.training.loop import Trainer
from repro.training.preparation import prepare_data
from repro.training.step import Step

X, Y = np.random.RandomState(0).randn(6, 4), np.arange(6) % 3
SOFTMAX = [
    "architecture.depth=0",
    "architecture.input_dropout=0",
    "architecture.layers.2.max_norm=null",
    "init.range=0.5",
    "optimizer=momentum",
    "trainer.precision=fp32",
]

both_steps = pytest.mark.parametrize("kind", [Step, make_step], ids=["autograd", "fastest"])


def one_update(*words, kind=make_step):
    """Softmax regression: its weight, the gradient that one update used, and the logged totals."""
    config = Composer().config([*SOFTMAX, *words])
    network = build_network(config, (4,), 3)
    before = network.y.layer.weight.detach().double().numpy()
    step = kind(config, network, Examples(torch.tensor(X).float(), torch.tensor(Y), None))
    torch.manual_seed(0)
    step(torch.arange(6), 1.0, 0.0)
    return before, before - network.y.layer.weight.detach().numpy(), step.totals.tolist()


def cross_entropy(w, x, targets):
    """The summed loss, and the mean loss's gradient with respect to the logits."""
    p = np.exp(x @ w.T) / np.exp(x @ w.T).sum(1, keepdims=True)
    return -(targets * np.log(p)).sum(), (p - targets) / len(x)


def smoothed(targets, share):
    return (1 - share) * targets + share / 3


@both_steps
def test_label_smoothing_follows_its_formula(kind):
    w, gradient, totals = one_update("loss.label_smoothing=0.3", kind=kind)
    loss, delta = cross_entropy(w, X, smoothed(np.eye(3)[Y], 0.3))
    np.testing.assert_allclose(gradient, delta.T @ X, atol=1e-6)
    assert totals == pytest.approx([loss, ((X @ w.T).argmax(1) != Y).sum()])


@pytest.mark.parametrize(("alpha", "smoothing"), [(0.5, 0), (0.2, 0.1), (0, 0), (1, 0)])
@both_steps
def test_the_adversarial_loss_follows_its_formula(kind, alpha, smoothing):
    words = "loss=adversarial", f"loss.alpha={alpha}", f"loss.label_smoothing={smoothing}"
    w, gradient, totals = one_update(*words, kind=kind)
    targets = smoothed(np.eye(3)[Y], smoothing)
    clean, delta = cross_entropy(w, X, targets)
    moved = X + 0.25 * np.sign(delta @ w)
    attacked, moved_delta = cross_entropy(w, moved, targets)
    expected = alpha * delta.T @ X + (1 - alpha) * moved_delta.T @ moved
    np.testing.assert_allclose(gradient, expected, atol=1e-6)
    mistakes = ((X @ w.T).argmax(1) != Y).sum()  # on the unchanged inputs
    assert totals == pytest.approx([alpha * clean + (1 - alpha) * attacked, mistakes])


@pytest.mark.parametrize("architecture", ["maxout_mlp", "maxout_cifar_small"])
def test_the_compiled_layers_give_the_adversarial_gradients_of_the_plain_ones(architecture):
    words = [f"architecture={architecture}", "architecture.width=4", "init=xavier"]
    network = build_network(Composer().config(words), (3, 24, 24), 3).eval()
    x = torch.randn(6, 3, 24, 24, generator=torch.manual_seed(0))

    def gradients(fast):
        with fast_paths(fast):
            loss = Adversarial()(network, x, torch.tensor(Y))
            return loss, torch.autograd.grad(loss, list(network.parameters()))

    torch.testing.assert_close(gradients(True), gradients(False), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("alpha", [0.2, 1, 4])
def test_mixup_blends_inputs_and_labels_by_the_same_share_from_a_beta_distribution(alpha):
    torch.manual_seed(0)
    x, y = torch.randn(2000, 2, 3), torch.eye(2)[torch.arange(2000) % 2]
    mixed, labels = Mixup(alpha)(x, y)
    share = (labels * y).sum(1)[:, None, None]
    torch.testing.assert_close(mixed, share * x + (1 - share) * x.roll(1, 0))
    torch.testing.assert_close(labels.sum(1), torch.ones(2000))
    assert stats.kstest(share.flatten(), stats.beta(alpha, alpha).cdf).pvalue > 0.01


def test_mixup_trains_on_the_mixed_labels_and_they_can_be_smoothed():
    w, gradient, _ = one_update("augment=mixup", "augment.alpha=2", "loss.label_smoothing=0.1")
    torch.manual_seed(0)
    x, y = (t.numpy() for t in Mixup(2)(torch.tensor(X).float(), torch.eye(3)[Y]))
    np.testing.assert_allclose(gradient, cross_entropy(w, x, smoothed(y, 0.1))[1].T @ x, atol=1e-6)


def test_windows_and_flips_come_before_mixup(config):
    resolved = config("augment=window_flip_mixup", "augment.first.pad=2")
    data = prepare_data(resolved)
    step = Step(resolved, build_network(resolved, data.shape, 3), data.examples)
    x, y = data.examples[data.train[:9]]
    torch.manual_seed(0)
    expected = Mixup(0.2)(WindowAndFlip(2)(x), torch.eye(3)[y])
    torch.manual_seed(0)
    torch.testing.assert_close(step._batch(data.train[:9]), expected)


def test_only_an_augmentation_that_requires_the_labels_gets_them():
    assert changes_labels(Mixup()) and changes_labels(lambda images, labels: None)
    assert not any(map(changes_labels, [nn.Identity(), lambda x, p=1: x, lambda *inputs: inputs]))


@pytest.mark.parametrize("limit", [0.1, 100])
def test_clipping_limits_the_norm_of_all_gradients_and_leaves_weight_decay_out(limit):
    w, gradient, _ = one_update(f"trainer.clip_norm={limit}", "optimizer.l2=0.1")
    _, delta = cross_entropy(w, X, np.eye(3)[Y])
    norm = math.hypot(np.linalg.norm(delta.T @ X), np.linalg.norm(delta.sum(0)))
    assert 0.1 < norm < 100
    np.testing.assert_allclose(gradient, min(1, limit / norm) * delta.T @ X + 0.1 * w, atol=1e-6)


def trained(config):
    """Train, and return the trainer with the network's state after every update of each phase."""
    states = {}

    def record(trainer):
        by_update = states.setdefault(trainer.state.phase, {})
        by_update.setdefault(trainer.state.update, copy.deepcopy(trainer.network.state_dict()))

    trainer = Trainer(config, prepare_data(config), [record], [record])
    trainer.run()
    return trainer, states


def average_of(states, updates, decay):
    shares = {update: decay ** (updates - update) for update in range(1, updates + 1)}
    return {
        name: sum(share * states[n][name] for n, share in shares.items()) / sum(shares.values())
        if last.is_floating_point()
        else last
        for name, last in states[updates].items()
    }


def test_the_average_is_what_is_validated_kept_and_handed_to_the_second_phase(config):
    words = "architecture.batch_norm=true", "protocol=continue"
    trainer, states = trained(config("trainer.ema=0.8", *words))
    first = trainer.outcomes[0]
    best = average_of(states["holdout"], first["best_update"], 0.8)
    torch.testing.assert_close(states["continue"][0], best)
    final = average_of(states["continue"], trainer.state.update, 0.8)
    torch.testing.assert_close(trainer.network.state_dict(), final)

    trainer.network.load_state_dict(best)
    logged = trainer.history[first["best_epoch"] - 1]["valid/loss"]
    assert trainer._evaluate(trainer.data.valid)[0] == pytest.approx(logged, rel=1e-4)
    # Averaging only watches: the first phase's own weights are those of a run without it.
    torch.testing.assert_close(states["holdout"], trained(config(*words))[1]["holdout"])


def test_the_average_is_what_is_saved(config):
    resolved = config("trainer.ema=0.8", "protocol=full")
    trainer, states = trained(resolved)
    lifecycle.train(resolved, bar=False)
    expected = average_of(states["full"], trainer.state.update, 0.8)
    torch.testing.assert_close(load_run(only_run().id).network.state_dict(), expected)


def test_the_average_keeps_shared_weights_shared_and_other_buffers_as_they_are():
    network = nn.Sequential(nn.Linear(1, 1), nn.Linear(1, 1))
    network[1].weight = network[0].weight
    network.register_buffer("mask", torch.tensor(-math.inf))
    average = WeightAverage(network, 0.5)
    for value in (3, 6):
        nn.init.constant_(network[0].weight, value)
        with torch.no_grad():
            average.update()
    found = [average.weights()[name].item() for name in ("0.weight", "1.weight", "mask")]
    assert found == pytest.approx([5, 5, -math.inf])


@pytest.mark.parametrize(
    "words",
    [
        "trainer.ema=0.9 protocol=continue optimizer=adamw loss=adversarial",
        "trainer.ema=0.9 protocol=retrain optimizer=adamw architecture.batch_norm=true",
        "trainer.ema=0.9 protocol=finetune optimizer=muon schedule.warmup=9 trainer.clip_norm=1",
        "trainer.ema=0.9 protocol=full loss=adversarial augment=mixup activation=swiglu",
    ],
)
def test_a_run_resumes_exactly(config, wire, words):
    lifecycle.train(config(*words.split(), "output_dir=unbroken"))
    assert train_with_stops(config(*words.split()), wire, 5) >= 2
    assert results() == results("unbroken")


@pytest.mark.parametrize(
    "words", ["optimizer=momentum", "optimizer=adamw loss=adversarial", "optimizer=muon"]
)
def test_a_frozen_parameter_is_left_alone(config, words):
    limits = "optimizer.l2=0.1", "architecture.layers.0.max_norm=0.01", "trainer.ema=0.9"
    resolved = config(*words.split(), *limits)
    data = prepare_data(resolved)
    network = build_network(resolved, data.shape, 3)
    network.h0.requires_grad_(False)
    before = copy.deepcopy(network.state_dict())
    step = make_step(resolved, network, data.examples)
    for _ in range(2):
        step(data.train[:20], 0.1, 0.5)
    for after in (network.state_dict(), step.average.weights()):
        unchanged = [name for name in before if torch.equal(before[name], after[name])]
        assert unchanged == ["h0.layer.weight", "h0.layer.bias"]


def test_every_schedule_warms_up():
    composer, history = Composer(), [{"phase": "holdout", "valid/loss": 1}]
    for name in composer.options("schedule"):
        warm, cold = (
            build_schedule(composer.config([f"schedule={name}", f"schedule.warmup={n}"]), history)
            for n in (4, 0)
        )
        shares = [warm(2, update)[0] / cold(2, update)[0] for update in range(6)]
        assert shares == pytest.approx([0.25, 0.5, 0.75, 1, 1, 1]), name


def test_an_option_changes_the_id_unless_it_is_off(config):
    off = ["loss=cross_entropy", "loss.label_smoothing=0.0", "trainer.ema=0", "schedule.warmup=0"]
    assert {run_id(config(word)) for word in off} == {run_id(config())}
    on = ["loss=adversarial", "loss.label_smoothing=0.1", "trainer.ema=0.5", "schedule.warmup=1"]
    on += ["trainer.clip_norm=1", "seed=0"]
    assert len({run_id(config(word)) for word in on}) == len(on)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("loss.label_smoothing=1", "loss: label_smoothing must be at least 0 and under 1"),
        ("loss=adversarial loss.epsilon=-1", "loss: epsilon must not be negative"),
        ("loss=adversarial loss.alpha=2", "loss: alpha must be from 0 to 1"),
        ("loss._target_=torch.nn.CrossEntropyLoss", r"cannot be called as loss\(network, x, y\)"),
        ("augment=mixup augment.alpha=0", "augment: alpha must be above 0"),
        ("augment=[window_flip,mixup]", "give augment=window_flip_mixup"),
        ("trainer.ema=1", "trainer.ema: should be less than 1"),
        ("trainer.clip_norm=0", "trainer.clip_norm: should be greater than 0"),
        ("schedule.warmup=0.1", "schedule.warmup: must be a whole number of updates"),
        ("optimizer=adamw optimizer.betas=[0.9]", "optimizer: betas must be two numbers"),
        ("optimizer=muon optimizer.ns_steps=0", "optimizer: ns_steps must be from 1"),
        ("+architecture.layers.0.gate._target_=torch.nn.SiLU architecture.pieces=3", "2 pieces"),
    ],
)
def test_a_bad_value_is_refused_before_training(config, words, message):
    with pytest.raises(UserError, match=message):
        config(*words.split())


OWN_LOSSES = """
import torch
import torch.nn.functional as F

def scaled(network, x, y, factor=1.0, label_smoothing=0.0):
    return factor * F.cross_entropy(network(x), y)

def twice(network, x, y):
    return F.cross_entropy(network(torch.cat([x, x])), torch.cat([y, y]))

def unreduced(network, x, y):
    return F.cross_entropy(network(x), y, reduction="none")

class Growing(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, network, x, y):
        self.calls += 1
        return F.cross_entropy(network(x), y) * self.calls / 10
"""


@pytest.fixture
def own_losses(monkeypatch):
    Path("own_losses.py").write_text(OWN_LOSSES)
    monkeypatch.syspath_prepend(Path.cwd())  # ahead of earlier tests' folders
    yield
    sys.modules.pop("own_losses", None)


@pytest.mark.parametrize(
    ("words", "factor"), [("scaled +loss.factor=3", 3), ("twice", 1)], ids=["keys", "other batch"]
)
def test_a_function_is_a_loss(own_losses, caplog, words, factor):
    _, plain, (loss, mistakes) = one_update()
    _, gradient, totals = one_update(*f"loss._target_=own_losses.{words}".split())
    np.testing.assert_allclose(gradient, factor * plain, atol=1e-6)
    assert totals == pytest.approx([factor * loss, mistakes]) and not caplog.records


def test_a_loss_must_return_one_number(own_losses):
    with pytest.raises(UserError, match="loss: it must return the batch's mean loss"):
        one_update("loss._target_=own_losses.unreduced")


def test_a_loss_with_state_resumes_exactly_and_its_code_is_in_the_id(own_losses, config, wire):
    word = "loss._target_=own_losses.Growing"
    lifecycle.train(before := config(word, "output_dir=unbroken"))
    assert train_with_stops(config(word), wire, 5) >= 2
    assert results() == results("unbroken")
    Path("own_losses.py").write_text(OWN_LOSSES.replace("/ 10", "/ 20"))
    assert run_id(config(word)) != run_id(before)
