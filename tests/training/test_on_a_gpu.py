"""What only a real CUDA GPU can show. Elsewhere these tests are skipped."""

import signal

import pytest
import torch

from repro.inference.build import build_network
from repro.signals import Interrupted
from repro.training import hardware, lifecycle
from repro.training.graphed_step import GraphedStep
from repro.training.preparation import prepare_data
from repro.training.step import Step

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

CNN = ["architecture=maxout_svhn", "architecture.width=16", "augment=window_flip"]


def after_updates(kind, config, change=lambda network: None):
    data = prepare_data(config)
    network = build_network(config, data.shape, len(data.classes)).to(data.device)
    change(network)
    with hardware.configured(config.trainer, data.device):
        step = kind(config, network, data.examples)
        torch.manual_seed(0)
        for index, size in enumerate([32, 32, 9] * 6):
            lr = config.optimizer.lr / (1 + index)
            step(data.train[index : index + size], lr, 0.5 + index / 50)
    return step, (network.state_dict(), step.totals)


@pytest.mark.parametrize(
    "words",
    [
        [],
        CNN,
        ["optimizer=adam"],
        ["optimizer=adamw", "+architecture.layers.0.lr_scale=0.5"],
        ["optimizer=nesterov"],
        ["architecture.batch_norm=true"],
    ],
)
def test_a_replayed_graph_is_the_eager_step(config, words):
    resolved = config("trainer.device=cuda", "trainer.precision=fp32", *words)
    step, graphed = after_updates(GraphedStep, resolved)
    assert step.captures.keys() == {32, 9}
    torch.testing.assert_close(graphed, after_updates(Step, resolved)[1])


def test_training_goes_on_if_the_capture_fails(config, caplog):
    def wait_for_the_gpu(network):
        network.y.register_forward_hook(lambda _, __, logits: logits + 0 * logits.sum().item())

    resolved = config("trainer.device=cuda", "trainer.precision=fp32")
    step, graphed = after_updates(GraphedStep, resolved, wait_for_the_gpu)
    assert not step.captures
    assert caplog.text.count("could not record") == 1
    torch.testing.assert_close(graphed, after_updates(Step, resolved)[1])


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("words", [[], CNN, ["optimizer=adamw", "trainer.ema=0.9"]])
def test_a_resumed_run_has_the_bits_of_an_unbroken_one(config, monkeypatch, words, precision):
    words = [*words, "trainer.device=cuda", f"trainer.precision={precision}", "protocol=retrain"]
    whole, broken = (config(*words, "trainer.max_epochs=8", f"output_dir={name}") for name in "ab")
    expected = lifecycle.train(whole)
    assert expected["provenance"]["fast_paths"] == "Triton kernels, CUDA graphs"

    call = GraphedStep.__call__

    def stop_after_seven(step, *arguments):
        call(step, *arguments)
        if step.calls.total() == 7:
            signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch, pytest.raises(Interrupted):
        patch.setattr(GraphedStep, "__call__", stop_after_seven)
        lifecycle.train(broken)
    torch.manual_seed(1)
    assert lifecycle.train(broken)["weights_sha256"] == expected["weights_sha256"]
