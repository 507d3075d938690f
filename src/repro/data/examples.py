"""Keep preprocessed examples on the device, and serve batches of them by index."""

import logging
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from repro.data.cache import Arrays, cached
from repro.data.notes import counted

log = logging.getLogger(__name__)

CHUNK = 2000  # images preprocessed at a time
MAX_PREPARED = 2**28  # values; a larger set stays in bytes and is preprocessed by the batch


@dataclass(frozen=True)
class Examples:
    x: Tensor
    y: Tensor
    pending: nn.Module | None  # the preprocessing that `x` has yet to go through

    @classmethod
    def raw(
        cls, x: np.ndarray, y: np.ndarray, steps: nn.Module, device: torch.device
    ) -> "Examples":
        return cls(_tensor(x).to(device), _tensor(y).to(device), steps.to(device))

    def __getitem__(self, indices: Tensor) -> tuple[Tensor, Tensor]:
        x = self.x.index_select(0, indices)
        return x if self.pending is None else self.pending(x.float()), self.y[indices]


def prepare(
    x: np.ndarray,
    y: np.ndarray,
    steps: nn.Sequential,
    key: str,
    device: torch.device,
    fit_on: np.ndarray | None = None,
) -> Examples:
    """Fit the preprocessing `steps` to the training images `x`, and apply them.

    `fit_on` holds the indices of the examples to fit to, if that is not all. `key` identifies the
    examples and the steps in the cache.
    """

    def make() -> Arrays:
        seen = x if fit_on is None else x[fit_on]
        for index, step in enumerate(steps):
            if callable(fit := getattr(step, "fit", None)):
                count = counted(len(seen), "image" if x.ndim == 4 else "row")
                log.info("Fitting %s to %s, once", type(step).__name__, count)
                fit(_chunks(seen, steps[:index]))
        arrays = {name: value.numpy() for name, value in steps.state_dict().items()}
        if x.size <= MAX_PREPARED:
            arrays["x"] = np.empty((len(x), *next(_chunks(x[:1], steps)).shape[1:]), np.float32)
            for index, chunk in enumerate(_chunks(x, steps)):
                arrays["x"][index * CHUNK : (index + 1) * CHUNK] = chunk.numpy()
        return arrays

    with torch.no_grad():
        arrays = cached(key, make) if any(hasattr(step, "fit") for step in steps) else make()
    prepared = arrays.pop("x", None)
    steps.load_state_dict({name: _tensor(value) for name, value in arrays.items()})
    if prepared is None:
        return Examples.raw(x, y, steps, device)
    return Examples(_tensor(prepared).to(device), _tensor(y).to(device), None)


def _chunks(x: np.ndarray, steps: nn.Module) -> Iterator[Tensor]:
    for start in range(0, len(x), CHUNK):
        yield steps(_tensor(x[start : start + CHUNK]).float())


def _tensor(array: np.ndarray) -> Tensor:
    with warnings.catch_warnings(action="ignore"):  # torch warns about read-only arrays
        return torch.from_numpy(array)
