"""Fits a config to data whose examples are rows of features, and not images."""

import torch

from repro.config.run import Preprocess, RunConfig
from repro.errors import UserError
from repro.inference.build import build_network, build_preprocessing

_PER_FEATURE = {"steps": [{"_target_": "repro.data.StandardiseFeatures"}]}
_UNIT_RANGE = {"steps": [{"_target_": "repro.data.Scale", "divisor": 255}]}
_IF_IMAGES = "If a table's rows are images, give dataset.shape."


def standardise_by_default(config: RunConfig) -> RunConfig:
    """Replace the default preprocessing, which is for pixels, unless the user asked for it."""
    typed = any(o.lstrip("+").startswith("preprocess") for o in config.origin.overrides)
    if typed or config.preprocess.dump() != _UNIT_RANGE:
        return config
    config = config.replace("origin", presets=config.origin.presets | {"preprocess": "per_feature"})
    return config.model_copy(update={"preprocess": Preprocess.parse(_PER_FEATURE)})


def refuse_image_settings(config: RunConfig, features: int, classes: int) -> None:
    """Raise UserError, with what to choose, if a part of the config works only on images."""
    cause = f"The data has rows of {features:,} features, and not images."
    try:
        build_network(config, (features,), classes)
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
    if config.augment and config.augment.target == "repro.data.WindowAndFlip":
        raise UserError(f"augment: this crops images. {cause} Choose augment=none. {_IF_IMAGES}")


def _builds_on_images(config: RunConfig, classes: int) -> bool:
    try:
        build_network(config, (3, 32, 32), classes, initialise=False)
    except UserError:
        return False
    return True
