"""The shipped optimizers, schedules, activations and initialisations, chosen as a user would."""

import math
import random

import numpy as np
import pytest
import torch
from helpers import only_run, results, train_with_stops, write_npz

from repro.compose.composer import Composer
from repro.data.examples import Examples
from repro.errors import UserError
from repro.inference.build import build_network
from repro.runs.identity import run_id
from repro.training import lifecycle
from repro.training.build import build_schedule
from repro.training.preparation import resolve_config
from repro.training.step import Step


def sgd(g, lr, s, t):
    return lr * g


def momentum(g, lr, s, t):
    s["v"] = 0.9 * s["v"] + lr * g
    return s["v"]


def nesterov(g, lr, s, t):
    """PyTorch's form: what it stores is the look-ahead point."""
    s["v"] = 0.9 * s["v"] + g
    return lr * (g + 0.9 * s["v"])


def adagrad(g, lr, s, t):
    s["G"] = s["G"] + g**2
    return lr * g / (np.sqrt(s["G"]) + 1e-8)


def adadelta(g, lr, s, t):
    s["G"] = 0.95 * s["G"] + 0.05 * g**2
    u = g * np.sqrt(s["U"] + 1e-6) / np.sqrt(s["G"] + 1e-6)
    s["U"] = 0.95 * s["U"] + 0.05 * u**2
    return lr * u


def rmsprop(g, lr, s, t):
    s["G"] = 0.9 * s["G"] + 0.1 * g**2
    return lr * g / (np.sqrt(s["G"]) + 1e-8)


def adam(g, lr, s, t):
    s["v"], s["G"] = 0.9 * s["v"] + 0.1 * g, 0.999 * s["G"] + 0.001 * g**2
    return lr * s["v"] / (1 - 0.9**t) / (np.sqrt(s["G"] / (1 - 0.999**t)) + 1e-8)


OPTIMIZERS = {f.__name__: f for f in (sgd, momentum, nesterov, adagrad, adadelta, rmsprop, adam)}
SCHEDULES = {  # the share of the initial learning rate in epochs 1 to 5, of ten updates each
    "constant": [1] * 5,
    "step schedule.every=2": [1, 1, 0.5, 0.5, 0.25],
    "plateau schedule.patience=2": [1, 1, 1, 1, 0.5],  # on LOSSES
    "exponential": [math.exp(-0.02 * t) for t in range(5)],
    "exponential schedule.per=update": [math.exp(-0.02 * t) for t in range(0, 50, 10)],
    "inverse_time": [1 / (1 + 0.05 * t) for t in range(5)],
    "linear schedule.saturate=4 schedule.factor=0.2": [0.8, 0.6, 0.4, 0.2, 0.2],
    "cosine schedule.warmup=20 schedule.factor=0 trainer.max_epochs=3": [
        1 / 20,
        0.75 * 11 / 20,
        0.25,
        0,
        0,
    ],
}
LOSSES = [3, 2, 2, 2.5, 1]


@pytest.mark.parametrize("name", [*OPTIMIZERS, "adamw", "muon"])
def test_an_optimizer_follows_its_formula_with_weight_decay_lr_scale_and_max_norm(name):
    """Softmax regression, whose gradient can be written down. Muon gives an output layer AdamW."""
    formula, decoupled = (OPTIMIZERS[name], 0) if name in OPTIMIZERS else (adam, 0.01)
    layer = "architecture.layers.2"
    words = [
        f"{layer}.max_norm=0.5",
        f"+{layer}.lr_scale=0.5",
        "optimizer.l2=0.1",
        "init.range=0.5",
    ]
    words += ["architecture.depth=0", "architecture.input_dropout=0", "trainer.precision=fp32"]
    config = Composer().config([f"optimizer={name}", *words])
    network = build_network(config, (4,), 3)
    x, y = np.random.RandomState(0).randn(6, 4), np.arange(6) % 3
    step = Step(config, network, Examples(torch.tensor(x).float(), torch.tensor(y), None))

    w, b = (p.detach().double().numpy() for p in network.parameters())
    states = [{"v": 0, "G": 0, "U": 0} for _ in range(2)]
    for t, lr in enumerate(config.optimizer.lr * np.array([1, 1, 0.3, 2, 1]), 1):
        step(torch.arange(6), lr, build_schedule(config)(1, 0)[1])
        scores = np.exp(x @ w.T + b)
        delta = (scores / scores.sum(1, keepdims=True) - np.eye(3)[y]) / 6
        change = formula(delta.T @ x + 0.1 * w, 0.5 * lr, states[0], t)
        w = (1 - 0.5 * lr * decoupled) * w - change
        b = b - formula(delta.sum(0), 0.5 * lr, states[1], t)
        norms = np.linalg.norm(w, axis=1, keepdims=True)
        assert t > 1 or norms.min() < 0.5 < norms.max()  # max-norm holds some rows back
        w = w * np.minimum(1, 0.5 / norms)
        for ours, expected in zip(network.parameters(), (w, b), strict=True):
            np.testing.assert_allclose(ours.detach(), expected, rtol=0, atol=5e-7)


@pytest.mark.parametrize("words", SCHEDULES)
def test_a_schedule_follows_its_formula(words):
    config = Composer().config([*f"schedule={words}".split(), "optimizer.lr=2"])
    rates = build_schedule(config, [{"phase": "holdout", "valid/loss": loss} for loss in LOSSES])
    ours = [rates(epoch, 10 * (epoch - 1))[0] / 2 for epoch in range(1, 6)]
    assert ours == pytest.approx(SCHEDULES[words])


def test_a_plateau_ignores_validation_examples_once_they_are_trained_on():
    config = Composer().config(["schedule=plateau", "schedule.patience=1", "optimizer.lr=1"])
    rows = [{"phase": phase, "valid/loss": 1} for phase in ["holdout"] * 2 + ["retrain"] * 9]
    assert [build_schedule(config, rows)(epoch, 0)[0] for epoch in (2, 3, 11)] == [1, 0.5, 0.5]


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_an_optimizer_inherits_nothing_from_an_experiment(name):
    composer = Composer()
    alone = composer.config([f"optimizer={name}"]).optimizer
    assert alone.ramp is None
    for experiment in ("mnist_tanh", "cifar10"):
        assert composer.config([f"experiment={experiment}", f"optimizer={name}"]).optimizer == alone


@pytest.mark.slow
@pytest.mark.parametrize("name", OPTIMIZERS)
def test_an_optimizers_defaults_train_the_papers_mlp(repro, name):
    words = "schedule=step", "protocol=holdout", "trainer.max_epochs=15", "trainer.threads=1"
    repro("train", f"optimizer={name}", *words, "trainer.score_test=false")
    assert only_run().result["valid_error"] < 0.15
    # Without an adaptive learning rate, the paper's tiny initial weights begin with a plateau.
    allowed = ("Training stalled",) if name in ("sgd", "momentum", "nesterov") else ()
    assert [line for line in only_run().result["advice"] if not line.startswith(allowed)] == []


@pytest.mark.parametrize(
    ("optimizer", "schedule"),
    list(zip(OPTIMIZERS, [s for s in SCHEDULES if "per=" not in s], strict=True)),
)
def test_every_optimizer_and_schedule_resumes_exactly(config, wire, optimizer, schedule):
    words = f"optimizer={optimizer} architecture.batch_norm=true schedule={schedule}".split()
    lifecycle.train(config(*words, "output_dir=unbroken"))
    assert train_with_stops(config(*words), wire, 7) >= 2
    assert results() == results("unbroken")


@pytest.mark.parametrize(
    ("words", "deviation"),
    [
        ("init=uniform", 0.005 / 3**0.5),
        ("init=normal init.std=0.3", 0.3),
        ("init=xavier", (1 / 192) ** 0.5),  # 3 channels of 8 x 8
        ("init=he", (2 / 192) ** 0.5),
    ],
)
def test_initial_weights(words, deviation):
    config = Composer().config(["experiment=cifar10", "architecture.depth=1", *words.split()])
    layer = build_network(config, (3, 16, 16), 2).h0.layer
    assert layer.weight.std().item() == pytest.approx(deviation, rel=0.02)
    assert not layer.bias.any()


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("relu", lambda z: z * (z > 0)),
        ("leaky_relu", lambda z: torch.where(z > 0, z, 0.1 * z)),
        ("elu", lambda z: torch.where(z > 0, z, z.exp() - 1)),
        ("gelu", lambda z: z * (1 + (z / 2**0.5).erf()) / 2),
        ("silu", lambda z: z / (1 + (-z).exp())),
        ("swiglu", lambda z: z[:, ::2] / (1 + (-z[:, ::2]).exp()) * z[:, 1::2]),
        ("tanh", lambda z: 2 / (1 + (-2 * z).exp()) - 1),
        ("sigmoid", lambda z: 1 / (1 + (-z).exp())),
    ],
)
def test_an_activation_follows_the_normalised_affine_map(name, formula):
    words = [f"architecture.activation={name}", "architecture.batch_norm=true", "init=he"]
    layer = build_network(Composer().config(words), (5,), 2).h0.layer
    x = torch.randn(50, 5, generator=torch.manual_seed(0))
    z = x @ layer.weight.T
    normalised = (z - z.mean(0)) / (z.var(0, correction=0) + 1e-5).sqrt()
    torch.testing.assert_close(layer(x), formula(normalised), atol=1e-4, rtol=0)
    running = (z - 0.1 * z.mean(0)) / (0.9 + 0.1 * z.var(0) + 1e-5).sqrt()
    torch.testing.assert_close(layer.eval()(x), formula(running), atol=1e-4, rtol=0)


def test_swiglu_gates_a_convolution_before_the_pooling():
    words = ["experiment=cifar10", "architecture.depth=1", "architecture.width=3", "init=he"]
    layer = build_network(Composer().config([*words, "activation=swiglu"]), (3, 9, 9), 2).h0.layer
    x = torch.randn(2, 3, 9, 9, generator=torch.manual_seed(0))
    z = torch.conv2d(x, layer.weight, padding=4)
    gated = z[:, ::2] * z[:, ::2].sigmoid() * z[:, 1::2]
    torch.testing.assert_close(layer(x), torch.max_pool2d(gated, 4, 2, ceil_mode=True))


@pytest.mark.parametrize("activation", ["gelu", "swiglu"])
@pytest.mark.parametrize(
    ("experiment", "shape"), [("mnist_mlp", (1, 28, 28)), ("cifar10_small", (3, 32, 32))]
)
def test_widening_gives_maxouts_number_of_parameters(activation, experiment, shape):
    def count(*words):
        config = Composer().config([f"experiment={experiment}", *words])
        return sum(p.numel() for p in build_network(config, shape, 10).parameters())

    widened = count(f"activation={activation}", "architecture.widen=weights")
    assert widened == pytest.approx(count(), rel=0.005)


def fits(config, side):
    """Whether each convolution's output is at least as large as its pooling window."""
    for layer in (layer.spec() for layer in config.architecture.expand({})):
        if "kernel_size" in layer:
            side += 2 * layer.get("padding", 0) - layer["kernel_size"] + 1
            if side < layer["pool_size"]:
                return False
            side = math.ceil((side - layer["pool_size"]) / layer["pool_stride"]) + 1
    return True


@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(n, marks=pytest.mark.slow) for n in range(6, 60))]
)
def test_any_combination_trains_unless_its_images_are_too_small(seed):
    draw, composer = random.Random(seed), Composer()
    groups = (
        "experiment architecture init optimizer schedule protocol augment preprocess split trainer"
    )
    # init=from_run needs a run to start from, and has tests of its own.
    options = {g: [o for o in composer.options(g) if o != "from_run"] for g in groups.split()}
    words = [f"{group}={draw.choice(names)}" for group, names in options.items()]
    choices = {
        "architecture.activation": composer.options("activation"),
        "architecture.batch_norm": [True, False],
        "architecture.batch_norm_affine": [True, False],
        "architecture.depth": ["null", "null", 0, 1, 5],
        "optimizer.l2": [0, 1e-3],
        "trainer.batch_size": [1, 7, 29],
        "trainer.precision": ["fp32", "bf16"],
    }
    words += [f"{key}={draw.choice(values)}" for key, values in choices.items()]
    shape = draw.choice([(8, 8), (24, 24), (20, 20, 3)])
    words += ["dataset=custom", f"dataset.path={write_npz('set.npz', shape)}", "budget=smoke"]
    words += ["architecture.width=4", "trainer.max_examples=30", "trainer.threads=1"]
    if "architecture=resnet18" in words:  # which really diverges at the paper's learning rates
        words.append("optimizer.lr=0.001")
        # An update of its 11 million weights is slow, so an epoch is just over one batch.
        words.append(f"trainer.max_examples={composer.config(words).trainer.batch_size + 3}")
    if not fits(composer.config(words), shape[0]):
        with pytest.raises(UserError, match=r"(?s)^architecture\.layers\..*choose another arch"):
            resolve_config(composer.config(words))
        words.append("architecture=maxout_mlp")
    result = lifecycle.train(resolve_config(composer.config(words)))
    assert result["status"] == "completed", (words, result["message"])


def test_options_that_change_nothing_keep_the_id(config):
    assert run_id(config("architecture.batch_norm_affine=false")) == run_id(config())
    assert run_id(config("architecture.batch_norm=true")) != run_id(config())
