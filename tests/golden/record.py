"""Write what the golden tests compare with, using the code that is installed. See README.md."""

import contextlib
import importlib
import inspect
import io
import itertools
import json
import os
import re
import signal
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import torch
import yaml

from repro import load_run
from repro.cli.main import main
from repro.optim import ExponentialDecay

CONF = Path(__file__).parents[2] / "conf"
ONE_CPU = "trainer.device=cpu trainer.precision=fp32 trainer.threads=1"

SHAPES = {"small.npz": (8, 8), "grey.npz": (28, 28), "colour.npz": (16, 16, 3)}

# The recipes start on a plateau, where every shuffle and mask gives nearly the same loss, so these
# narrow networks start from larger weights. The CNNs get noisy images: on a digit's blank
# background the pieces tie, and rounding would choose the winner. README.md says how the seeds
# were chosen.
SHORT = f"{ONE_CPU} trainer.max_epochs=3 trainer.batch_size=16 architecture.dropout=0.1"
CNN = f"{SHORT} dataset=custom trainer.max_examples=88 architecture.width=8"
TRAININGS = {
    "mlp": f"experiment=mnist_mlp {SHORT} dataset=mnist_sample trainer.max_examples=300 "
    "architecture.width=32 init.range=0.1 schedule.factor=1.002 optimizer.ramp.saturate=4 "
    "optimizer.l2=0.001 architecture.layers.0.max_norm=1.6",
    "cnn": f"experiment=mnist_cnn {CNN} dataset.path=grey.npz init.range=0.1 optimizer.lr=0.06",
    "augmented_cnn": f"experiment=cifar10_augmented {CNN} dataset.path=colour.npz augment.pad=1 "
    "init.range=0.1 optimizer.lr=0.05 seed=1",
    "finetuned_cnn": f"experiment=svhn {CNN} dataset.path=colour.npz "
    "init.range=0.1 optimizer.lr=0.03",
}

# The paths are relative, so that the folders do not say where they were written.
BLOBS = (
    f"{ONE_CPU} dataset=custom dataset.path=small.npz trainer.max_epochs=3 trainer.batch_size=32 "
    "architecture.width=8 architecture.pieces=2 architecture.dropout=0.2 init.range=0.3"
)
PLAIN = f"{BLOBS} trainer.fast=false"
FINISHED = {
    "mlp": f"{PLAIN} probes=[activations] probes.activations.bins=5",
    "cnn": f"{PLAIN} architecture=maxout_svhn architecture.depth=2 architecture.batch_norm=true "
    "architecture.width=2 preprocess=gcn_zca init.range=0.03",
    "holdout": f"{PLAIN} seed=1 protocol=holdout",
    "diverged": f"{PLAIN} optimizer.lr=1e38 init.range=10",
}
# The first run is stopped in its first phase and the second in its second, at this update.
INTERRUPTED = {
    "first_phase": (f"{PLAIN} seed=2 probes=[sign_changes] probes.sign_changes.start=1", 6),
    "second_phase": (f"{BLOBS} seed=3 protocol=retrain_epochs optimizer=adam", 2),
}


def write_data():
    """Write three kinds of noisy stripes. NumPy promises never to change `RandomState`."""
    for name, shape in SHAPES.items():
        (rows, columns, *_), y = np.indices(shape), np.arange(180) % 3
        stripes = np.stack([rows, columns, rows + columns]) // 3 % 2
        x = 170 * stripes[y] + np.random.RandomState(0).randint(0, 86, (180, *shape))
        x = x.astype(np.uint8)
        np.savez(name, x_train=x[:150], y_train=y[:150], x_test=x[150:], y_test=y[150:])


def logits(run):
    with np.load("small.npz") as data:
        return load_run(run)(torch.tensor(data["x_test"][:4, None]).float()).tolist()


def repro(*words, status=0):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert main(words) == status, out.getvalue()
    return out.getvalue()


def folder_in(output):
    """The run folder that the last line of `repro train` names."""
    return Path(output.split()[-1])


def outcome(folder):
    """The numbers of a finished run that do not depend on the clock."""
    result = json.loads((folder / "result.json").read_bytes())
    rows = [json.loads(line) for line in (folder / "metrics.jsonl").read_bytes().splitlines()]
    for row in rows:
        del row["train/images_per_second"]
    keys = "id", "status", "parameters", "test_error", "valid_error", "phases", "weights_sha256"
    probes = {p.stem: json.loads(p.read_bytes())["values"] for p in folder.glob("probes/*.json")}
    return {key: result[key] for key in keys} | {"rows": rows, "probes": probes}


def train(overrides):
    with tempfile.TemporaryDirectory() as root:
        return outcome(folder_in(repro("train", *overrides.split(), f"output_dir={root}")))


def losses():
    cases = {
        f"{name}-{path}": f"{overrides} trainer.fast={path == 'fast'}"
        for name, overrides in TRAININGS.items()
        for path in ("plain", "fast")
    }
    return {name: {"overrides": case, "outcome": train(case)} for name, case in cases.items()}


@contextlib.contextmanager
def ctrl_c_at(number, phase):
    """Send SIGINT at an update of the first or second phase. Both must count updates from 0."""
    call, seen = ExponentialDecay.__call__, []

    def schedule(self, initial, epoch, update):
        seen.append(update)
        if update == number and seen.count(number) == phase:
            signal.raise_signal(signal.SIGINT)
        return call(self, initial, epoch, update)

    with mock.patch.object(ExponentialDecay, "__call__", schedule):
        yield


def run_folders():
    runs = {}
    for name, overrides in FINISHED.items():
        folder = folder_in(repro("train", *overrides.split()))
        runs[name] = {"overrides": overrides, "id": folder.name}
        if name != "diverged":
            runs[name]["logits"] = logits(folder)
    runs["holdout"]["continued"] = train(f"{FINISHED['holdout']} protocol=continue")
    for phase, (name, (overrides, update)) in enumerate(INTERRUPTED.items(), 1):
        with ctrl_c_at(update, phase):
            folder = folder_in(repro("train", *overrides.split(), status=130))
        runs[name] = {"overrides": overrides, "id": folder.name, "outcome": train(overrides)}
    for lock in Path("outputs").rglob(".lock"):
        lock.unlink()
    return runs


def resolve(name):
    module, _, attribute = name.rpartition(".")
    return getattr(importlib.import_module(module), attribute)


def parameters(name):
    """Each parameter as source code would write it, without its annotation."""
    found = inspect.signature(resolve(name)).parameters.values()
    return [f"{p.kind.name.lower()} {p.replace(annotation=p.empty)}" for p in found]


def flatten(value, key=""):
    if not (value and isinstance(value, dict | list)):
        return {key: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for n, item in items for k, v in flatten(item, f"{key}.{n}".lstrip(".")).items()}


def settings(output):
    """The keys and values that `repro train --show` printed."""
    return flatten({k: v for k, v in yaml.safe_load(output).items() if k != "origin"})


def options(group):
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))


def public_names():
    names = set()
    for module in ("repro", "repro.nn", "repro.optim", "repro.data", "repro.probes", "repro.toys"):
        names |= {f"{module}.{name}" for name in importlib.import_module(module).__all__}
    for path in CONF.rglob("*.yaml"):
        names |= set(re.findall(r"_target_: *(repro\.[\w.]+)", path.read_text("utf-8")))

    # Composing is slow, so each command takes the next option of every group at once.
    groups = "dataset split preprocess augment architecture init optimizer schedule protocol"
    columns = [[f"{g}={o}" for o in options(g)] for g in [*groups.split(), "trainer", "budget"]]
    columns.append([f"architecture.activation={option}" for option in options("activation")])
    columns.append([f"probes=[{option}]" for option in options("probes")])
    commands = [" ".join(filter(None, row)) for row in itertools.zip_longest(*columns)]
    commands = [c.replace("dataset=custom", "dataset=custom dataset.path=x") for c in commands]
    commands += [f"experiment={option}" for option in options("experiment")]
    return {
        "python": {name: parameters(name) for name in sorted(names)},
        "configs": {c: settings(repro("train", *c.split(), "--show")) for c in commands},
        "studies": options("study"),
    }


if __name__ == "__main__":
    (destination,) = sys.argv[1:]
    Path(destination).mkdir()
    os.chdir(destination)
    os.environ.update(WANDB_MODE="disabled", WANDB_ERROR_REPORTING="false")
    with tempfile.TemporaryDirectory() as os.environ["REPRO_CACHE_DIR"]:
        write_data()
        for part in (losses, run_folders, public_names):
            Path(f"{part.__name__}.json").write_text(json.dumps(part(), indent=1) + "\n")
    for name in SHAPES:
        Path(name).unlink()
