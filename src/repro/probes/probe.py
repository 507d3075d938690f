"""The base classes of probes, and the data that a probe is given."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from repro.data.examples import Examples
from repro.nn.network import Network

BATCH = 250

Values = dict[str, Any]  # numbers, and lists of them
Series = dict[str, list[float | None]]  # with `epoch`; None where an epoch gave no value


@dataclass(frozen=True)
class Part:
    """The preprocessed training, validation or test examples, in a fixed order."""

    examples: Examples
    indices: Tensor

    def first(self, count: int) -> tuple[Tensor, Tensor]:
        return self.examples[self.indices[:count]]

    def batches(self, count: int | None = None) -> Iterator[tuple[Tensor, Tensor]]:
        return (self.examples[batch] for batch in self.indices[:count].split(BATCH))


@dataclass(frozen=True)
class Data:
    train: Part
    valid: Part
    test: Part | None = None  # only once the run has been scored on it


class Probe:
    """Measures the final network. It gets its own copy, in evaluation mode."""

    def measure(self, network: Network, data: Data) -> Values:
        raise NotImplementedError


@dataclass(frozen=True)
class Watcher:
    """Measures a copy of the network before training and after each epoch of the first phase."""

    epochs: int | None = None  # the last epoch to measure

    def __post_init__(self) -> None:
        require_counts(self, "epochs", "examples", "masks")

    def observe(self, network: Network, data: Data, memory: dict[str, Tensor]) -> dict[str, float]:
        """Measure one epoch. `memory` is kept for the next, even if the run stops and resumes."""
        raise NotImplementedError

    def summarise(self, series: Series) -> Values:
        """Compute summary values, which are stored beside the per-epoch series."""
        return {}


def require_counts(probe: object, *names: str) -> None:
    for name in names:
        if (value := getattr(probe, name, None)) is not None and value < 1:
            raise ValueError(f"{name} must be at least 1, not {value}")


def hidden_outputs(network: Network, x: Tensor) -> dict[str, Tensor]:
    """Run a batch through the network, and return each hidden layer's output by name."""
    model = network.whole_model
    outputs = model.activations(network[0][:-1](x))[1] if model else {}
    for name, block in list(network.named_children())[:-1]:
        outputs[name] = x = block(x)
    if not outputs:
        lacks = "activation module, such as nn.ReLU," if model else "hidden layer"
        raise ValueError(f"the network has no {lacks} to look at")
    return outputs
