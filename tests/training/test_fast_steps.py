import random

import pytest
import torch

from repro.inference.build import build_network
from repro.kernels import native, native_bf16
from repro.training.fast_steps import DenseStep, make_step
from repro.training.preparation import prepare_data
from repro.training.step import Step

compiled = pytest.mark.skipif(not native.available(), reason="needs a C++ compiler")


def after_updates(kind, config, sizes):
    data = prepare_data(config)
    network = build_network(config, data.shape, len(data.classes)).to(data.device)
    step = kind(config, network, data.examples)
    torch.manual_seed(0)
    for index, size in enumerate(sizes):
        step(data.train[index : index + size], 0.1 / (1 + index), 0.5 + index / 20)
    return network.state_dict(), step.optimizer.state_dict()["state"], step.totals


@compiled
@pytest.mark.parametrize("seed", range(12))
def test_the_compiled_dense_step_is_the_autograd_step(config, seed):
    rng = random.Random(seed)
    choices = {
        "architecture.depth": [0, 1, 2, 3],
        "architecture.width": [1, 7, 50],
        "architecture.pieces": [1, 2, 5],
        "architecture.activation": ["maxout", "pooled_rectifier"],
        "architecture.dropout": [0, 0.5],
        "architecture.input_dropout": [0, 0.2],
        "architecture.layers.0.max_norm": [0.5, "null"],
        "+architecture.layers.1.lr_scale": [0.05, 1],
        "optimizer.l2": [0, 0.01],
    }
    resolved = config(*(f"{key}={rng.choice(values)}" for key, values in choices.items()))
    ours, autograd = (after_updates(kind, resolved, [32, 100, 1, 17]) for kind in (DenseStep, Step))
    torch.testing.assert_close(ours, autograd, rtol=1e-4, atol=1e-5)


@compiled
@pytest.mark.parametrize("seed", range(12))
def test_the_compiled_dense_step_is_the_autograd_step_with_any_loss_and_adamw(config, seed):
    rng = random.Random(seed)
    choices = [
        ["loss=cross_entropy", "loss=adversarial", "loss=adversarial loss.alpha=0.2"],
        ["loss.label_smoothing=0", "loss.label_smoothing=0.2"],
        ["augment=none", "augment=mixup augment.alpha=1"],
        ["trainer.clip_norm=null", "trainer.clip_norm=0.1", "trainer.clip_norm=100"],
        # With a tiny eps, Adam would magnify the rounding of gradients that are nearly 0.
        ["", "optimizer=adamw optimizer.weight_decay=0.5 optimizer.eps=1e-3"],
        ["optimizer.l2=0", "optimizer.l2=0.01"],
        ["architecture.depth=0", "architecture.width=21", "activation=pooled_rectifier"],
        ["architecture.layers.0.max_norm=0.5", "+architecture.layers.0.lr_scale=0.3"],
    ]
    resolved = config(*(word for options in choices for word in rng.choice(options).split()))
    ours, autograd = (after_updates(kind, resolved, [32, 100, 1, 17]) for kind in (DenseStep, Step))
    torch.testing.assert_close(ours, autograd, rtol=1e-4, atol=1e-5)


@compiled
@pytest.mark.parametrize("loss", ["cross_entropy", "adversarial"])
@pytest.mark.parametrize("activation", ["maxout", "relu"])
def test_a_wide_compiled_dense_step_is_the_autograd_step(config, activation, loss):
    resolved = config("architecture.width=203", f"activation={activation}", f"loss={loss}")
    ours, autograd = (after_updates(kind, resolved, [32, 17]) for kind in (DenseStep, Step))
    torch.testing.assert_close(ours, autograd, rtol=1e-4, atol=1e-5)


@compiled
@pytest.mark.skipif(not native_bf16("cpu"), reason="needs native bf16")
def test_the_dense_step_in_bf16_is_near_the_one_in_fp32_and_not_the_same(config):
    low, high = (
        after_updates(DenseStep, config(f"trainer.precision={p}"), [100])[0]
        for p in ("bf16", "fp32")
    )
    torch.testing.assert_close(low, high, rtol=0, atol=2e-3)
    assert not torch.equal(low["h0.layer.weight"], high["h0.layer.weight"])


@compiled
@pytest.mark.parametrize(
    ("words", "kind"),
    [
        ([], DenseStep),
        (["trainer.fast=false"], Step),
        (["optimizer._target_=torch.optim.SGD"], Step),
        (["architecture=maxout_svhn"], Step),
        (["trainer.ema=0.9", "schedule.warmup=5", "augment=window_flip"], DenseStep),
        (["loss=adversarial", "optimizer=adamw", "trainer.clip_norm=1"], DenseStep),
        (["optimizer=muon"], Step),
        (["activation=swiglu"], Step),
        (["+architecture.layers.0.activation={_target_:torch.nn.Tanh}"], Step),
    ],
)
def test_which_step_is_taken(config, words, kind):
    resolved = config(*words)
    assert (
        type(
            make_step(
                resolved, build_network(resolved, (1, 8, 8), 3), prepare_data(resolved).examples
            )
        )
        is kind
    )
