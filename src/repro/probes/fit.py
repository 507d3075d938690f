"""Measure how well the network fits its training examples when dropout is off."""

from dataclasses import dataclass

from torch import Tensor

from repro.nn.network import Network
from repro.probes.probe import Data, Series, Values, Watcher


@dataclass(frozen=True)
class CleanError(Watcher):
    """Track the training error without dropout, on the first `examples` or on all."""

    examples: int | None = None

    def observe(self, network: Network, data: Data, memory: dict[str, Tensor]) -> dict[str, float]:
        mistakes = count = 0
        for x, y in data.train.batches(self.examples):
            mistakes, count = mistakes + int((network(x).argmax(1) != y).sum()), count + len(y)
        return {"error": mistakes / count}

    def summarise(self, series: Series) -> Values:
        return {"lowest": min(error for error in series["error"] if error is not None)}
