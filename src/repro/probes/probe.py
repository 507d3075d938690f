"""What a probe is, and what it is given."""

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
    """The training, validation or test examples, preprocessed, in an order that is fixed."""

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
    """Measures the tested weights. It has its own copy of the network, in evaluation mode."""

    def measure(self, network: Network, data: Data) -> Values:
        raise NotImplementedError


@dataclass(frozen=True)
class Watcher:
    """Measures such a copy before training, and after each epoch of the first phase."""

    epochs: int | None = None  # the last to be watched

    def __post_init__(self) -> None:
        require_counts(self, "epochs", "examples", "masks")

    def observe(self, network: Network, data: Data, memory: dict[str, Tensor]) -> dict[str, float]:
        """What is put in `memory` is there at the next epoch, even if the run is stopped."""
        raise NotImplementedError

    def summarise(self, series: Series) -> Values:
        """Values beyond the series themselves."""
        return {}


def require_counts(probe: object, *names: str) -> None:
    for name in names:
        if (value := getattr(probe, name, None)) is not None and value < 1:
            raise ValueError(f"{name} must be at least 1, not {value}")


def hidden_outputs(network: Network, x: Tensor) -> dict[str, Tensor]:
    outputs = {}
    for name, block in list(network.named_children())[:-1]:
        outputs[name] = x = block(x)
    if not outputs:
        raise ValueError("the network has no hidden layer to look at")
    return outputs
