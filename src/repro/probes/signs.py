"""Track how often hidden units output zero, and how often they change sign, during training."""

import statistics
from dataclasses import dataclass

import torch
from torch import Tensor

from repro.nn.network import Network
from repro.probes.probe import Data, Series, Values, Watcher, hidden_outputs


@dataclass(frozen=True)
class Saturation(Watcher):
    """Track the share of hidden outputs that are exactly 0, without dropout."""

    examples: int = 5000

    def observe(self, network: Network, data: Data, memory: dict[str, Tensor]) -> dict[str, float]:
        counts: dict[str, Tensor] = {}  # each layer's number of zeros and of outputs
        for x, _ in data.train.batches(self.examples):
            for name, h in hidden_outputs(network, x).items():
                counts[name] = torch.tensor([int((h == 0).sum()), h.numel()]) + counts.get(name, 0)
        counts["all"] = torch.stack(list(counts.values())).sum(0)
        return {name: float(zeros / total) for name, (zeros, total) in counts.items()}

    def summarise(self, series: Series) -> Values:
        return {"initial": series["all"][0], "final": series["all"][-1]}


@dataclass(frozen=True)
class SignChanges(Watcher):
    """Track how many first-layer (example, unit) pairs change sign from one epoch to the next.

    `down` is the share of the positive pairs that stop being positive, and `up` is the share of the
    others that become positive. Their means leave out the epochs before `start`.
    """

    examples: int = 5000
    start: int = 20

    def observe(self, network: Network, data: Data, memory: dict[str, Tensor]) -> dict[str, float]:
        batches = data.train.batches(self.examples)
        first_layer = (next(iter(hidden_outputs(network, x).values())) for x, _ in batches)
        now = torch.cat([h > 0 for h in first_layer]).cpu()
        before, memory["positive"] = memory.get("positive"), now
        if before is None:
            return {}
        starts = {"down": before, "up": ~before}
        changed = before != now
        return {k: float((changed & at).sum() / at.sum()) for k, at in starts.items() if at.any()}

    def summarise(self, series: Series) -> Values:
        means = {}
        for name in sorted(series.keys() & {"down", "up"}):
            if shares := [share for share in series[name][self.start :] if share is not None]:
                means[f"mean_{name}"] = statistics.fmean(shares)
        return means
