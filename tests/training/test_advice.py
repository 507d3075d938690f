"""The advice that a run ends with, and the layer statistics."""

import math
import re

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from helpers import blobs, only_run, write_npz

from repro.compose.composer import Composer
from repro.data import mnist_sample
from repro.inference.build import build_network
from repro.training import lifecycle
from repro.training.diagnostics import layer_statistics
from repro.training.diagnostics.advice import advise

CHANCE = math.log(10)
HIGH_LR, PLATEAU = "The learning rate is too high", "Training stalled on an initial plateau"
NO_DROPOUT = "architecture.dropout=0 architecture.input_dropout=0"
DIGITS = torch.tensor(mnist_sample().x_train[:16]).view(16, 1, 28, 28) / 255
WHITENED = 0.55 * torch.randn(16, 3, 32, 32, generator=torch.Generator().manual_seed(0))


def advice(losses, train=0.02, valid=0.02, valid_losses=None, words=(), x=DIGITS):
    rows = [
        {"phase": "holdout", "train/loss": loss, "train/error": train}
        | {"valid/loss": valid_loss, "valid/error": valid}
        for loss, valid_loss in zip(losses, valid_losses or losses, strict=True)
    ]
    return "".join(advise(Composer().config(list(words)), rows, x, 10))


@pytest.mark.parametrize(
    ("said", "diagnosis", "override"),
    [
        (lambda: advice([5, 40]), HIGH_LR, "optimizer.lr=0.01"),
        (lambda: advice([1, 0.3, 1.2]), HIGH_LR, "optimizer.lr=0.01"),
        (lambda: advice([CHANCE] * 4 + [1, 0.5]), PLATEAU, "init.range=0.05"),
        (
            lambda: advice([CHANCE] * 4, words=["init=normal"]),
            PLATEAU,
            "init=uniform init.range=0.05",
        ),
        (lambda: advice([CHANCE] * 4, words=["init.range=0"]), PLATEAU, "init.range=0.05"),
        (lambda: advice([CHANCE] * 4, words=["init.range=0.05"]), PLATEAU, "optimizer.lr=1"),
        (lambda: advice([CHANCE] * 4, words=["init=he"]), PLATEAU, "optimizer.lr=1"),
        (
            lambda: advice([1, 0.1, 0.01], 0, 0.2, [1, 0.6, 0.9]),
            "The network overfits",
            "optimizer.l2=0.0001",
        ),
        (
            lambda: advice([1.5, 1, 1, 1], 0.3, 0.3),
            "The network underfits",
            "architecture.width=480",
        ),
    ],
)
def test_a_symptom_is_named_with_an_override_that_trains(config, said, diagnosis, override):
    assert (text := said()).startswith(diagnosis) and override in text
    assert lifecycle.train(config(*override.split()))["status"] == "completed"


@pytest.mark.parametrize(
    ("diagnosis", "fault", "metric"),
    [
        (HIGH_LR, "optimizer.lr=3", "train/loss"),
        (PLATEAU, "init.range=0.001", "train/loss"),
        (PLATEAU, f"{NO_DROPOUT} optimizer.lr=0.003 init.range=0.2", "train/loss"),
        (
            "The network overfits",
            f"{NO_DROPOUT} dataset.path=mislabelled.npz architecture.width=64 "
            "trainer.max_epochs=60",
            "valid/loss",
        ),
        (
            "The network underfits",
            f"{NO_DROPOUT} dataset.path=ten_classes.npz architecture.width=1 architecture.depth=1 "
            "trainer.max_epochs=30 optimizer.lr=0.2 schedule.factor=1.04",
            "train/error",
        ),
    ],
    ids=["high learning rate", "small weights", "low learning rate", "overfit", "underfit"],
)
def test_following_the_advice_helps(config, diagnosis, fault, metric):
    def train(*words):
        resolved = config("protocol=holdout", "trainer.max_epochs=12", "trainer.fast=false", *words)
        return lifecycle.train(resolved)["advice"], lifecycle.folder_of(resolved).rows()[-1][metric]

    write_npz("ten_classes.npz", classes=10)
    labels = blobs(150)[1]
    write_npz("mislabelled.npz", y_train=np.where(np.arange(150) % 5, labels, (labels + 1) % 3))
    (said,), before = train(*fault.split())
    assert said.startswith(diagnosis)
    override = re.search(r"Try (.*?)(,| or |\.$)", said)[1]
    _, after = train(*fault.split(), *override.split())
    assert after < 0.9 * before


@pytest.mark.parametrize(
    ("changes", "limit"), [("", 0.025), ("architecture.width=12 architecture.dropout=0.25", 0.05)]
)
def test_a_wider_net_is_told_to_start_smaller(changes, limit):
    """From 0.05 the recipe explodes, and its narrow form of the quick studies learns."""
    words = "experiment=cifar10_small", *changes.split()
    assert advice([CHANCE] * 4, words=words, x=WHITENED).endswith(f"init.range={limit}.")


def test_healthy_curves_get_no_warning():
    assert advice([2.1, 0.6, 0.3, 0.2]) == advice([2.2]) == advice([4, 1.9]) == ""
    assert advice([2, 1.5, 1.2, 1], 0.4, 0.4) == ""  # still learning
    assert advice([2.32, 2.3, 2.27], 0.8, 0.8, words=["init.range=0.05"]) == ""  # under way
    paper = [CHANCE] * 12 + [
        2 * 0.99**epoch for epoch in range(300)
    ]  # the CIFAR recipe's initial plateau
    assert advice(paper, 0.05, 0.13) == ""


def test_a_run_ends_with_its_advice(repro, tiny):
    assert "Try" not in repro("train", *tiny, "output_dir=healthy").out
    out = repro("train", *tiny, "optimizer.lr=300").out
    assert HIGH_LR in only_run().result["advice"][0] and "optimizer.lr=30." in out
    assert {"layers/h1/dead", "layers/y/gradient_norm"} <= only_run().folder.rows()[0].keys()


@pytest.mark.parametrize("activation", ["relu", "tanh", "sigmoid"])
def test_layer_statistics(activation):
    words = "architecture=plain_mlp", "architecture.width=4", "architecture.depth=1", "init=xavier"
    network = build_network(
        Composer().config([*words, f"architecture.activation={activation}"]), (3,), 2
    )
    weight, bias = network.h0.layer.weight, network.h0.layer.bias
    bias.data[0] = -50
    x, y = torch.randn(40, 3, generator=torch.manual_seed(0)), torch.arange(40) % 2

    found = layer_statistics.measure(network, x, y, update=lambda: weight.data.mul_(1.25))
    (gradient,) = torch.autograd.grad(F.cross_entropy(network(x), y), weight)
    assert found["layers/h0/gradient_norm"] == pytest.approx(gradient.norm().item())
    assert found["layers/h0/update_ratio"] == pytest.approx(0.25 / 1.25)
    assert (found["layers/h0/dead"], found["layers/y/update_ratio"]) == (0.25, 0)
