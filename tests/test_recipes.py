"""The shipped YAML against the authors' recipes."""

import numpy as np
import pytest
import torch
from helpers import ROOT

from repro.compose.composer import Composer
from repro.data.examples import Examples
from repro.data.images import fingerprint
from repro.inference.build import build_network
from repro.nn import fast_paths
from repro.runs.identity import run_id
from repro.training.build import build_schedule
from repro.training.fast_steps import make_step
from repro.training.hardware import choose_precision

GREY, COLOUR = (1, 28, 28), (3, 32, 32)
SMALL = [(48, 16, 16), (128, 7, 7), (128, 5, 5), (240,)]
LARGE = [(96, 16, 16), (192, 7, 7), (192, 5, 5), (500,)]
NETS = {
    "mnist_mlp": (GREY, 10, [(240,), (240,)], 1_233_610),
    "mnist_cnn": (GREY, 10, [(48, 10, 10), (48, 4, 4), (24, 3, 3)], 471_994),
    "cifar10_small": (COLOUR, 10, SMALL, 5_468_282),
    "cifar10": (COLOUR, 10, LARGE, 16_247_830),
    "cifar10_augmented": (COLOUR, 10, LARGE, 16_247_830),
    "cifar100": (COLOUR, 100, SMALL, 5_489_972),
    "svhn": (COLOUR, 10, [(64, 18, 18), (128, 10, 10), (128, 6, 6), (400,)], 10_461_050),
}


def experiment(name, *words):
    return Composer().config([f"experiment={name}", *words])


def official_id(name, *words):
    config = experiment(name, *words)
    return run_id(config.replace("origin", data=config.dataset.spec()["name"]))


@pytest.mark.parametrize("name", NETS)
def test_shapes_and_parameter_counts(name):
    shape, classes, hidden, count = NETS[name]
    network = build_network(experiment(name), shape, classes)
    assert sum(p.numel() for p in network.parameters()) == count
    x, shapes = torch.zeros(1, *shape), []
    with fast_paths(False):
        for block in network:
            shapes.append(tuple((x := block(x)).shape[1:]))
    assert shapes == [*hidden, (classes,)]


RECTIFIERS = "rectifier", "rectifier_pooled", "rectifier_large", "rectifier_matched"
OTHER_NETS = ["mnist_mlp_best", "mnist_mlp_fast", "mnist_cnn_fast", "mnist_tanh"]
OTHER_NETS += [f"cifar10_small architecture={name}" for name in RECTIFIERS]


@pytest.mark.slow
@pytest.mark.parametrize("words", [*NETS, *OTHER_NETS])
def test_each_network_trains_at_its_full_width(words):
    """Two updates, in this machine's default precision. The studies' tests use narrow networks."""
    config = experiment(*words.split())
    precision = choose_precision(config.trainer.precision, torch.device("cpu"))
    config = config.replace("trainer", precision=precision)
    shape, classes, *_ = NETS.get(words.split()[0], (GREY, 10))
    network = build_network(config, shape, classes)
    before = [parameter.detach().clone() for parameter in network.parameters()]
    x, y = torch.randn(20, *shape, generator=torch.manual_seed(0)), torch.arange(20) % classes
    step = make_step(config, network, Examples(x, y, None))
    for update, batch in enumerate(torch.arange(20).split(10)):
        step(batch, *build_schedule(config)(1, update))
    assert step.totals.isfinite().all()
    for old, new in zip(before, network.parameters(), strict=True):
        assert new.isfinite().all() and not torch.equal(old, new)


def parameters(architecture, *words, shape=COLOUR):
    config = experiment("cifar10_small", f"architecture={architecture}", *words)
    return sum(p.numel() for p in build_network(config, shape, 10, initialise=False).parameters())


def test_the_comparison_models_parameter_counts():
    assert parameters("maxout_medium") == parameters("rectifier_pooled") == 5_468_282
    assert (parameters("rectifier"), parameters("rectifier_large")) == (1_582_986, 10_923_514)
    assert parameters("rectifier_matched") == pytest.approx(5_468_282, rel=0.03)
    assert parameters("tanh_mlp", shape=GREY) == pytest.approx(1_233_610, rel=0.03)


def test_the_comparison_models_follow_their_base_to_other_sizes():
    matched, base = (
        parameters(name, "architecture.width=16", shape=GREY)
        for name in ("rectifier_matched", "maxout_medium")
    )
    assert matched == pytest.approx(base, rel=0.03) and base < 1e6


@pytest.mark.parametrize("name", NETS)
def test_dropout_bounds_scales_and_initial_weights(name):
    network = build_network(experiment(name), *NETS[name][:2])
    dropouts = [(block.dropout.p, block.dropout.rescale) for block in network]
    assert dropouts == [(0.2, False)] + [(0.5, True)] * (len(network) - 1)
    bounds, scales = {
        "mnist_mlp": ([1.9365] * 3, [1] * 3),
        "mnist_cnn": ([0.9] + [1.9365] * 3, [1] * 4),
    }.get(name, ([0.9, 1.9365, 1.9365, 1.9, 1.9365], [0.05] * 3 + [1] * 2))
    weights, biases = network.parameter_groups()[::2], network.parameter_groups()[1::2]
    assert [group["max_norm"] for group in weights] == bounds
    assert [group["lr_scale"] for group in weights] == [g["lr_scale"] for g in biases] == scales
    assert all(0.0049 < group["params"][0].abs().max() <= 0.005 for group in weights)
    assert all(g["max_norm"] is None and not g["params"][0].any() for g in biases)


@pytest.mark.parametrize(
    ("name", "recipe"),
    [
        ("mnist_mlp", "mnist_pi"),
        ("mnist_cnn", "mnist"),
        ("cifar10_augmented", "cifar10"),
        ("svhn", "svhn"),
    ],
)
def test_schedules_are_the_authors(name, recipe):
    config, ref = experiment(name), np.load(ROOT / "tests/reference/numbers/schedules.npz")
    each, rates = -(-50_000 // config.trainer.batch_size), build_schedule(config)
    ours = [rates(epoch, epoch * each - 1) for epoch in range(1, 751)]
    theirs = np.stack([ref[f"{recipe}__lr_last"], ref[f"{recipe}__momentum"]], 1)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-9)


def test_the_small_cifar_schedule_at_the_authors_best_epoch():
    assert build_schedule(experiment("cifar10_small"))(231, 0) == pytest.approx(
        (0.008524, 0.592369), abs=1e-6
    )


@pytest.mark.parametrize("name", ["mnist", "fashion_mnist", "cifar10", "cifar100", "svhn"])
def test_the_official_fingerprint_is_that_of_the_listed_checksums(name):
    spec = Composer().config([f"dataset={name}"]).dataset.spec()
    assert spec["official"] == fingerprint(
        *(file["md5"] for _, file in sorted(spec["files"].items()))
    )


# A change here orphans every stored run. Make it only together with identity.NUMERICS.
FP32_IDS = {
    "cifar10": "2355da91903e",
    "cifar10_augmented": "a6c7e4acd9b1",
    "cifar10_small": "cb393992c5f4",
    "cifar100": "2b4696ced808",
    "demo": "539619044ab2",
    "mnist_cnn": "347efe011dc9",
    "mnist_cnn_fast": "745af27896aa",
    "mnist_mlp": "5735f899fa54",
    "mnist_mlp_best": "f1450c73f49e",
    "mnist_mlp_fast": "6c25604f0707",
    "mnist_tanh": "40a6d566116f",
    "svhn": "6711a5d576ce",
}
BF16_IDS = {
    ("mnist_mlp", 0): "26124203af4e",
    ("mnist_mlp", 1): "8b912fae5d58",
    ("mnist_mlp", 2): "6c05dc687de1",
    ("mnist_mlp", 3): "7f8d59434563",
    ("mnist_mlp", 4): "cc9fa0a50aa1",
    ("mnist_cnn", 0): "e04e06cd08cd",
    ("mnist_cnn", 1): "fa8aef66a683",
    ("mnist_cnn", 2): "7337aaa02e78",
}


def test_ids_of_the_experiments_are_pinned():
    ids = {
        name: official_id(name, "trainer.precision=fp32")
        for name in Composer().options("experiment")
    }
    assert ids == FP32_IDS


def test_ids_of_the_runs_behind_tables_1_and_2_are_pinned():
    ids = {key: official_id(key[0], f"seed={key[1]}", "trainer.precision=bf16") for key in BF16_IDS}
    assert ids == BF16_IDS


def test_single_keys_reshape_any_list_of_layers():
    def hidden(name, *words):
        layers = experiment(name, *words).architecture.expand({})[:-1]
        return [(layer.spec()["units"], layer.spec()["pieces"]) for layer in layers]

    assert hidden("mnist_mlp", "architecture.depth=3", "architecture.width=80") == [(80, 5)] * 3
    assert hidden("mnist_mlp", "architecture.depth=0") == []
    assert hidden("mnist_cnn", "architecture.width=24", "architecture.pieces=3") == [
        (24, 3),
        (24, 3),
        (12, 3),
    ]
    config = experiment("mnist_mlp", "architecture.activation=pooled_rectifier")
    assert build_network(config, GREY, 10).h1.layer.min_zero


def test_a_typed_choice_beats_the_experiments_and_the_budgets():
    config = experiment(
        "cifar10",
        "dataset=mnist_sample",
        "optimizer=paper_svhn",
        "budget=smoke",
        "trainer.max_epochs=7",
    )
    assert config.dataset.spec()["name"] == "mnist_sample"
    assert (config.optimizer.lr, config.trainer.max_epochs) == (0.2, 7)
    assert config.architecture == experiment("cifar10").architecture
