"""Fits a config to data whose examples are rows of features, and not images."""

import functools
import logging
from typing import Any

import torch

from repro.config.run import RunConfig
from repro.config.schema import flatten
from repro.errors import UserError
from repro.inference.build import build_network, build_preprocessing

log = logging.getLogger(__name__)

# For each group: its default for images, then the option that features get in its place and that
# option's values. With few inputs and few updates, the paper's tiny weights never start to learn.
_DEFAULTS: dict[str, tuple[dict[str, Any], str, dict[str, Any]]] = {
    "preprocess": (
        {"steps": [{"_target_": "repro.data.Scale", "divisor": 255}]},
        "per_feature",
        {"steps": [{"_target_": "repro.data.StandardiseFeatures"}]},
    ),
    "init": (
        {"_target_": "repro.nn.init.uniform", "range": 0.005},
        "small_fan_in",
        {"_target_": "repro.nn.init.by_fan_in", "gain": 0.25},
    ),
}
_IMAGE_OPTIMIZER = "paper_mnist_mlp", 0.1
_LEARNING_RATE = 0.03  # at 0.1, early stopping on a small validation set picks a lucky epoch
_IF_IMAGES = "If a table's rows are images, give dataset.shape."


def with_feature_defaults(config: RunConfig) -> RunConfig:
    """Replace the defaults that suit only images, unless an override asks for them."""
    keys = {override.partition("=")[0].lstrip("+~") for override in config.origin.overrides}
    groups, chosen = {key.partition(".")[0] for key in keys}, {}
    for group, (for_images, option, values) in _DEFAULTS.items():
        section = getattr(config, group)
        if group not in groups and section.dump() == for_images:
            config = config.model_copy(update={group: section.parse(values)})
            chosen[group] = option
    config = config.replace("origin", presets=config.origin.presets | chosen)
    changes = [f"{group}={option}" for group, option in chosen.items()]
    optimizer = config.origin.presets.get("optimizer"), config.optimizer.lr
    if optimizer == _IMAGE_OPTIMIZER and not keys & {"optimizer", "optimizer.lr"}:
        config = config.replace("optimizer", lr=_LEARNING_RATE)
        changes.append(f"optimizer.lr={_LEARNING_RATE}")
    if changes:
        _say_once(" ".join(changes))
    return config


@functools.cache
def _say_once(overrides: str) -> None:
    log.info("The examples are features, so these are the defaults: %s", overrides)


def refuse_image_settings(config: RunConfig, features: int, classes: int) -> None:
    """Raise UserError, with what to choose, if a part of the config works only on images."""
    cause = f"The data has rows of {features:,} features, and not images."
    try:
        build_network(config, (features,), classes, initialise=False)
    except UserError as error:
        if not _builds_on_images(config, classes):
            raise
        raise UserError(
            f"architecture: this network takes images. {cause} Choose a dense one, such as "
            f"architecture=maxout_mlp. {_IF_IMAGES}"
        ) from error
    try:
        build_preprocessing(config, (features,))(torch.zeros(2, features))
    except (IndexError, RuntimeError) as error:
        raise UserError(
            f"preprocess: a step takes images. {cause} Choose preprocess=per_feature. {_IF_IMAGES}"
        ) from error
    if config.augment and "repro.data.WindowAndFlip" in flatten(config.augment.dump()).values():
        raise UserError(f"augment: this crops images. {cause} Choose augment=none. {_IF_IMAGES}")
    for name, probe in config.probes.items():
        if probe.target == "repro.probes.Filters":
            raise UserError(f"probes.{name}: this draws weights as images. {cause} Leave it out.")


def _builds_on_images(config: RunConfig, classes: int) -> bool:
    try:
        build_network(config, (3, 32, 32), classes, initialise=False)
    except UserError:
        return False
    return True
