"""The checks of `repro doctor`: what this machine has, and whether it trains correctly."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import torch

from repro.compose.composer import Composer
from repro.compose.overrides import key_of
from repro.config.run import RunConfig
from repro.data.load import load
from repro.errors import DataMissing, UserError, describe
from repro.inference import tensor_files
from repro.inference.build import build_network
from repro.kernels.gpu.launch import works_on
from repro.kernels.hardware import fallback_warning
from repro.runs.provenance import software
from repro.tracking.wandb_logger import has_key
from repro.training import hardware
from repro.training.gpus import check_gpus
from repro.training.loop import Trainer
from repro.training.preparation import prepare_data, resolve_config

SETTINGS = ("trainer.device", "trainer.precision", "trainer.threads", "data_dir")
DATA_SETS = ("mnist", "fashion_mnist", "cifar10", "cifar100", "svhn")
# Narrow versions of the paper's MNIST nets, which between them take every fast path.
NETWORKS = {
    "MLP": ["experiment=mnist_mlp", "architecture.width=32"],
    "CNN": ["experiment=mnist_cnn", "architecture.width=16", "optimizer.lr=0.01"],
}
SHORT_RUN = [
    *("dataset=mnist_sample", "protocol=holdout", "init.range=0.05", "trainer.batch_size=32"),
    *("trainer.max_examples=176", "trainer.max_epochs=2"),
]
NO_DROPOUT = ["architecture.dropout=0", "architecture.input_dropout=0"]
STOP_AFTER = 8  # this update is in the second epoch, after a CUDA graph has been captured
# The relative difference allowed in any tensor's update. It is wide because rounding can change
# which piece of a maxout unit is the largest, and in bf16 it often does.
TOLERANCE = {"fp32": 0.02, "bf16": 0.5}


@dataclass(frozen=True)
class Finding:
    status: Literal["ok", "note", "FAILED"]
    subject: str
    text: str


def examine(composer: Composer, overrides: Sequence[str]) -> Iterator[Finding]:
    """Run the checks, and yield each finding as soon as it is made."""
    for key in map(key_of, overrides):
        if key not in SETTINGS:
            raise UserError(f"{key}: repro doctor takes only {', '.join(SETTINGS)}.")
    config = composer.config(overrides)
    versions = ", ".join(f"{name} {version}" for name, version in software()["versions"].items())
    yield Finding("ok", "Versions", versions)
    yield from _devices()
    for name in DATA_SETS:
        yield _guarded(name, _data, composer.config([f"dataset={name}", *overrides]))
    yield _guarded("W&B", _wandb)
    try:
        device = hardware.choose_device(config.trainer.device)
    except UserError as error:
        yield Finding("FAILED", "Training", str(error))
        return
    yield _kernels(device)

    machine = [override for override in overrides if key_of(override) != "data_dir"]
    for name, network in NETWORKS.items():
        short_run = [*network, *SHORT_RUN, *machine]
        yield _guarded(
            f"{name} fast path", _compare_paths, composer.config([*short_run, *NO_DROPOUT])
        )
        yield _guarded(f"{name} resuming", _compare_resumed, composer.config(short_run))


Verdict = tuple[Literal["ok", "note", "FAILED"], str]


def _guarded(subject: str, check: Callable[..., Verdict], *arguments: RunConfig) -> Finding:
    """Run a check without its progress lines. An exception counts as a failed check."""
    logging.disable(logging.INFO)
    try:
        status, text = check(*arguments)
    except Exception as error:
        status, text = "FAILED", " ".join(describe(error).split())
    finally:
        logging.disable(logging.NOTSET)
    return Finding(status, subject, text)


def _devices() -> Iterator[Finding]:
    for name in hardware.devices():
        device = torch.device(name)
        precision = hardware.choose_precision("auto", device)
        threads = f", {torch.get_num_threads()} threads" if name == "cpu" else ""
        yield Finding("ok", name, f"{hardware.device_name(device)}{threads}; auto is {precision}")
    for name, fault in check_gpus().items():
        if fault:
            yield Finding("note", name, f"Cannot be used. {fault}")


def _kernels(device: torch.device) -> Finding:
    if device.type == "cpu":
        warning = fallback_warning()
    elif device.type == "cuda":
        warning = None if works_on(device) else "Triton does not run: see the warning above."
    else:
        warning = f"There are no custom kernels for {device.type}, so it trains in plain PyTorch."
    return Finding("note" if warning else "ok", "Kernels", warning or f"They run on {device}.")


def _data(config: RunConfig) -> Verdict:
    spec = config.dataset.spec()
    try:
        dataset = load(spec, config.data_dir, download=False)
    except DataMissing:
        return "note", f"Not found. `repro data {spec['name']}` downloads it."
    if dataset.identity.startswith("content-"):
        return "note", f"In {dataset.images.location}, but it is not the official set."
    return "ok", f"In {dataset.images.location}"


def _wandb() -> Verdict:
    if has_key():
        return "ok", "An API key was found. It has not been checked with the server."
    return "note", "Not logged in, so runs are logged offline. Run `wandb login` to log online."


def _compare_paths(config: RunConfig) -> Verdict:
    """Compare one epoch's weight updates with those of plain PyTorch in fp32 on the CPU."""
    config = resolve_config(config.replace("trainer", max_epochs=1))
    plain = _train(config.replace("trainer", fast=False, precision="fp32", device="cpu"))
    start = build_network(config, plain.data.shape, len(plain.data.classes)).state_dict()
    expected = plain.best_weights

    def difference(precision: str) -> float:
        ours = _train(config.replace("trainer", precision=precision)).best_weights
        ratios = [(ours[k] - expected[k]).norm() / (expected[k] - start[k]).norm() for k in start]
        return float(torch.stack(ratios).max())

    found = {
        precision: difference(precision)
        for precision in dict.fromkeys(("fp32", config.trainer.precision))
    }
    parts = [f"{value:.1e} in {p} ({TOLERANCE[p]:g} is allowed)" for p, value in found.items()]
    return (
        "ok" if all(value <= TOLERANCE[p] for p, value in found.items()) else "FAILED",
        f"Its updates differ from plain PyTorch's on the CPU by {' and '.join(parts)}.",
    )


def _compare_resumed(config: RunConfig) -> Verdict:
    """Compare the final weights of a resumed run with those of an uninterrupted one."""
    config = resolve_config(config)
    trainers = _train(config), _train_with_a_stop(config)
    whole, resumed = (tensor_files.weights_of(trainer.network) for trainer in trainers)
    difference = max(float((whole[name] - resumed[name]).abs().max()) for name in whole)
    if difference == 0:
        return "ok", "A resumed run ends with exactly the weights of an uninterrupted one."
    # PyTorch offers no deterministic mode on MPS.
    rounding = trainers[0].data.device.type == "mps" and difference < 1e-4
    text = f"A resumed run's weights differ by {difference:.1e} from an uninterrupted one's."
    return "note" if rounding else "FAILED", text


class _Stopped(Exception):
    """Ends training between two batches, as Ctrl-C would."""


def _train(config: RunConfig) -> Trainer:
    data = prepare_data(config)
    with hardware.configured(config.trainer, data.device):
        trainer = Trainer(config, data)
        trainer.run()
    return trainer


def _train_with_a_stop(config: RunConfig) -> Trainer:
    """Stop after a few updates, save a checkpoint, and let a new trainer finish from it."""

    def stop(trainer: Trainer) -> None:
        if trainer.state.update == STOP_AFTER:
            tensor_files.save(path, trainer.state_dict())
            raise _Stopped

    data = prepare_data(config)
    with tempfile.TemporaryDirectory() as folder, hardware.configured(config.trainer, data.device):
        path = Path(folder, "checkpoint.pt")
        with suppress(_Stopped):
            Trainer(config, data, batch_hooks=[stop]).run()
        torch.manual_seed(0)  # a new process would not inherit the random generators
        trainer = Trainer(config, data)
        trainer.load_state_dict(tensor_files.load(path))
        trainer.run()
    return trainer
