"""Checks that the network in weights.pt computes what the trained network does."""

from collections.abc import Callable

import torch
from torch import Tensor

from repro.inference.classifier import Classifier
from repro.training import randomness
from repro.training.preparation import TrainingData

TOLERANCE = 0.01  # as a share of the logits' spread, which is far more than rounding explains
_REMEDY = "Keep it in parameters, or in buffers registered with persistent=True."


@torch.no_grad()
def mismatch(trained: Classifier, saved: Classifier, data: TrainingData) -> str | None:
    """Say how the saved classifier differs from the trained one, or return None if it does not.

    They are compared on a few training examples, from the pixels on.
    """
    if data.raw_sample is None:
        return None

    def logits(model: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
        with randomness.fork_rng(data.device, 0, "saved network"):  # a layer may draw noise
            return model(x.clone()).float().nan_to_num().cpu()

    pixels = data.raw_sample.to(data.device)
    expected = logits(trained.network, data.examples[data.train[: len(pixels)]][0])
    allowed = TOLERANCE * float(expected.max() - expected.min()) + 1e-7

    def agrees(classifier: Classifier) -> bool:
        return torch.allclose(logits(classifier, pixels), expected, rtol=1e-4, atol=allowed)

    if agrees(saved):
        return None
    if agrees(trained):
        return (
            "The saved network does not give the trained network's outputs, because a module has "
            "state outside its state_dict. The test error is the trained network's, but predict, "
            f"export, load_run and probes use the saved one. {_REMEDY}"
        )
    return (
        "The saved preprocessing does not give the inputs that the network was trained on, so the "
        "test error and predictions are unreliable. A step is random, or has state outside its "
        f"state_dict. {_REMEDY}"
    )
