"""Fits a config to data whose examples are rows of features, and not images."""

import functools
import logging
from typing import Any

import torch

from repro.config import shipped
from repro.config.architecture import FROM_RUN
from repro.config.run import RunConfig
from repro.config.schema import flatten, normalise
from repro.data.images import Images
from repro.errors import UserError
from repro.inference.build import build_network, build_preprocessing

log = logging.getLogger(__name__)

# The keys that say what a section is. Its other keys are settings of that.
_DEFINING = {"_target_", "kind", "steps"}
_IF_IMAGES = "If a table's rows are images, give dataset.shape."


def with_feature_defaults(config: RunConfig, data: Images) -> RunConfig:
    """Choose the options of conf/features.yaml, if the data has features and not images."""
    if not data.has_features:
        return config
    defaults, split = shipped.read("features"), config.split
    few = len(data.y_train) * split.valid / split.of < defaults["fewest_to_stop_early"]
    chosen = {}
    for group, option in (defaults["options"] | (defaults["with_fewer"] if few else {})).items():
        if values := _in_place_of_default(config, group, option):
            config = config.model_copy(update={group: getattr(config, group).parse(values, group)})
            chosen[group] = option
    return config.replace("origin", presets=config.origin.presets | chosen)


def announce_defaults(before: RunConfig, after: RunConfig) -> None:
    """Say which options `with_feature_defaults` chose, once for all the jobs of a command."""
    earlier = before.origin.presets.items()
    chosen = dict(sorted(after.origin.presets.items() - earlier))
    if changes := " ".join(f"{group}={option}" for group, option in chosen.items()):
        _say_once(f"The examples are features, so these are the defaults: {changes}")
    if "protocol" in chosen:
        _say_once(
            "There are too few rows for early stopping, so the validation rows are trained on. To "
            "compare settings without using the test set, give protocol=holdout."
        )


def _in_place_of_default(config: RunConfig, group: str, option: str) -> dict[str, Any] | None:
    """Return the option's section, with the values that the user has set in the default one.

    Returns None if the user has chosen an option, or set a key that only the default one has.
    """
    keys = [o.partition("=")[0].lstrip("+~").split(".") for o in config.origin.overrides]
    if [group] in keys or config.origin.presets.get(group) != shipped.default_option(group):
        return None
    if group == "preprocess" and config.init.target == FROM_RUN:  # the source run's stays
        return None
    own, default = getattr(config, group).dump(), normalise(shipped.section(group))
    changed = {key for key in own | default if own.get(key) != default.get(key)}
    changed |= {key[1] for key in keys if key[0] == group}
    values = shipped.section(group, option)
    is_other_kind = any(values.get(key) != default.get(key) for key in _DEFINING)
    if changed & _DEFINING or (is_other_kind and changed - values.keys()):
        return None
    return values | {key: own.get(key) for key in changed}


@functools.cache
def _say_once(message: str) -> None:
    log.info("%s", message)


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
