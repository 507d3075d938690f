"""Warns if `init` overwrites weights that a layer or model has loaded for itself."""

import logging

import torch

from repro.config.architecture import FROM_RUN, KEEP
from repro.config.run import RunConfig
from repro.inference.build import build_network
from repro.training.preparation import TrainingData

log = logging.getLogger(__name__)


def warn_if_overwritten(config: RunConfig, data: TrainingData) -> None:
    """Warn of each layer, or of the whole model, whose pretrained weights `init` replaces."""
    model, layers = config.architecture.model, config.architecture.expand(config.init.spec())
    for index, layer in enumerate(layers):
        is_kept = (layer.init or {}).get("_target_") == KEEP or config.init.target == FROM_RUN
        if is_kept or layer.target.startswith(("torch.", "repro.")):
            continue
        if layer.target.startswith("torchvision.models."):
            is_pretrained = "weights" in (model or layer).spec()
        else:
            is_pretrained = _ignores_the_seed(config, data, index)
        if is_pretrained:
            log.warning(
                "architecture.%s (%s) comes with weights of its own, which `init` overwrites. To "
                "start from them, add init=keep.",
                "model" if model else f"layers.{index}",
                layer.target,
            )


def _ignores_the_seed(config: RunConfig, data: TrainingData, index: int) -> bool:
    """Whether a layer makes a weight that is not constant, and yet is the same for every seed."""
    seeded = (config.model_copy(update={"seed": seed}) for seed in (0, 1))
    one, other = (build_network(c, data.shape, len(data.classes), initialise=False) for c in seeded)
    pairs = zip(one[index].parameters(), other[index].parameters(), strict=False)
    return any(a.dim() > 1 and torch.equal(a, b) and a.min() < a.max() for a, b in pairs)
