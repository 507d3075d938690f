"""Warns if `init` overwrites weights that a layer of the user's has loaded for itself."""

import logging

import torch

from repro.config.architecture import FROM_RUN, KEEP
from repro.config.run import RunConfig
from repro.inference.build import build_network
from repro.training.preparation import TrainingData

log = logging.getLogger(__name__)


def warn_if_overwritten(config: RunConfig, data: TrainingData) -> None:
    """Weights count as pretrained if they are not constant, and yet do not depend on the seed."""
    layers = config.architecture.expand(config.init.spec())
    suspects = [
        index
        for index, layer in enumerate(layers)
        if not layer.target.startswith(("torch.", "repro."))
        and (layer.init or {}).get("_target_") != KEEP
    ]
    if config.init.target == FROM_RUN or config.architecture.model or not suspects:
        return
    seeded = (config.model_copy(update={"seed": seed}) for seed in (0, 1))
    one, other = (build_network(c, data.shape, len(data.classes), initialise=False) for c in seeded)
    for index in suspects:
        pairs = zip(one[index].parameters(), other[index].parameters(), strict=False)
        if any(a.dim() > 1 and torch.equal(a, b) and a.min() < a.max() for a, b in pairs):
            log.warning(
                "architecture.layers.%d (%s) comes with weights of its own, which `init` "
                "overwrites. To start from them, add init=keep.",
                index,
                layers[index].target,
            )
