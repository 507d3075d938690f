"""Checks and resolves a config before anything is written, and loads its data onto the device."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from repro.config.run import RunConfig
from repro.data.examples import Examples, prepare
from repro.data.images import Images, TableLayout
from repro.data.load import load
from repro.data.split import at_most, hold_out
from repro.data.summary import log_summary
from repro.errors import DataMissing
from repro.inference import initial_weights
from repro.inference.build import build_network, build_preprocessing
from repro.nn.network import Layer, Network
from repro.runs.identity import digest, own_code, own_sources, recipe
from repro.runs.provenance import package_state
from repro.training import build, features
from repro.training.hardware import choose_device, choose_precision

SAMPLE_SIZE = 64

# The digests of the data and network settings checked so far, which a sweep's jobs mostly share.
_checked: set[str] = set()


@dataclass(frozen=True)
class TrainingData:
    """The training and validation data. The test set is kept out, so training cannot see it."""

    device: torch.device
    examples: Examples
    train: Tensor  # indices into `examples`
    valid: Tensor
    preprocessing: nn.Sequential
    shape: tuple[int, ...]
    classes: list[str]
    ordered: bool = False  # whether the examples are in the order in which they were published
    raw_sample: Tensor | None = None  # the pixels of the first few of `train`
    table: TableLayout | None = None


def load_images(config: RunConfig) -> Images:
    return load(config.dataset.spec(), config.data_dir).images


def resolve_config(config: RunConfig, dry_run: bool = False) -> RunConfig:
    """Fill in what the run id depends on: the precision, the data's identity and the user's code.

    Raises UserError if the config cannot be trained on this machine. A dry run downloads nothing,
    and assumes that missing data will be the official set.
    """
    device, spec = choose_device(config.trainer.device), config.dataset.spec()
    config = config.replace("trainer", precision=choose_precision(config.trainer.precision, device))
    config = config.replace("origin", sources=own_sources(config))
    # These remember their first answer, so an edit while the data loads is not taken for what runs.
    package_state()
    own_code(config)
    try:
        dataset = load(spec, config.data_dir, download=False if dry_run else None)
    except DataMissing:
        if dry_run and "official" in spec:
            return config.replace("origin", data=spec["name"])
        raise
    if config.origin.data is None:  # a sweep's jobs arrive resolved, and the sweep has said it
        log_summary(dataset, config.split.dump())
    config = config.replace("origin", data=dataset.identity)
    config = initial_weights.resolve(config, dataset.images)
    given, config = config, features.with_feature_defaults(config, images := dataset.images)
    features.announce_defaults(given, config)

    parts = recipe(config)
    checked = [parts.get(part) for part in ("data", "split", "preprocess", "augment", "layers")]
    key = digest([*checked, list(config.probes) if images.has_features else None])
    if key not in _checked:
        hold_out(images, **config.split.dump())
        if images.has_features:
            features.refuse_image_settings(config, images.shape[0], len(images.classes))
        build_preprocessing(config, images.shape)
        build_network(config, images.shape, len(images.classes))
        _checked.add(key)
    build.build_augmentation(config)
    build.build_loss(config)
    build.build_optimizer(config, _tiny_network())
    build.build_schedule(config)
    for name in config.probes:
        build.build_probe(config, name)
    return config


def prepare_data(config: RunConfig) -> TrainingData:
    """Load, split and preprocess the training data, and move it to the device."""
    device, images = choose_device(config.trainer.device), load_images(config)
    x, y, cap = images.x_train, images.y_train, config.trainer.max_examples
    train, valid = (at_most(part, cap, y) for part in hold_out(images, **config.split.dump()))
    if len(used := np.union1d(train, valid)) < len(y):
        x, y, train, valid = x[used], y[used], used.searchsorted(train), used.searchsorted(valid)

    steps = build_preprocessing(config, images.shape)
    parts = recipe(config)
    inputs = [parts.get(part) for part in ("numerics", "data", "sources", "preprocess")]
    if initial_weights.load_preprocessing(config, steps):
        inputs.append(config.init.spec()["fingerprint"])
    if code := own_code(config, only={"preprocess"}):
        inputs.append(code)
    # The authors fit their preprocessing of images to the validation set too.
    fit_on = train if images.has_features else None
    if fit_on is not None:
        inputs.append(digest(fit_on.tolist()))
    key = f"prepared-{digest([*inputs, digest(used.tolist())])}"
    return TrainingData(
        device=device,
        examples=prepare(x, y, steps, key, device, fit_on),
        train=torch.from_numpy(train).to(device),
        valid=torch.from_numpy(valid).to(device),
        preprocessing=steps,
        shape=images.shape,
        classes=images.classes,
        ordered=images.ordered,
        raw_sample=torch.from_numpy(x[train[:SAMPLE_SIZE]]),
        table=images.table,
    )


def _tiny_network() -> Network:
    """A network to build an optimizer on, to check that the optimizer accepts its settings."""
    return Network([Layer(nn.Linear)], (1,), 2)
