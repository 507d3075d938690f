"""How often hidden units sit at zero, and how often they cross it, as training goes on."""

import statistics
from dataclasses import dataclass

import torch
from torch import Tensor

from repro.nn.network import Network
from repro.probes.probe import Data, Series, Values, Watcher, hidden_outputs


@dataclass(frozen=True)
class Saturation(Watcher):
    """The share of hidden outputs that are exactly 0, without dropout."""

    examples: int = 5000

    def observe(self, network: Network, data: Data, memory: dict[str, Tensor]) -> dict[str, float]:
        counts: dict[str, Tensor] = {}  # zeros, and all
        for x, _ in data.train.batches(self.examples):
            for name, h in hidden_outputs(network, x).items():
                counts[name] = torch.tensor([int((h == 0).sum()), h.numel()]) + counts.get(name, 0)
        counts["all"] = torch.stack(list(counts.values())).sum(0)
        return {name: float(zeros / total) for name, (zeros, total) in counts.items()}

    def summarise(self, series: Series) -> Values:
        return {"initial": series["all"][0], "final": series["all"][-1]}


@dataclass(frozen=True)
class SignChanges(Watcher):
    """Among the first layer's (example, unit) pairs, between one epoch and the next.

    `down` is the share of the positive ones that stop being so, and `up` the share of the others
    that become positive. Their means leave out the epochs before `start`.
    """

    examples: int = 5000
    start: int = 20

    def observe(self, network: Network, data: Data, memory: dict[str, Tensor]) -> dict[str, float]:
        batches = data.train.batches(self.examples)
        now = torch.cat([hidden_outputs(network, x)["h0"] > 0 for x, _ in batches]).cpu()
        before, memory["positive"] = memory.get("positive"), now
        if before is None:
            return {}
        starts = {"down": before, "up": ~before}
        changed = before != now
        return {k: float((changed & at).sum() / at.sum()) for k, at in starts.items() if at.any()}

    def summarise(self, series: Series) -> Values:
        means = {}
        for name in sorted(series.keys() & {"down", "up"}):
            if rates := [rate for rate in series[name][self.start :] if rate is not None]:
                means[f"mean_{name}"] = statistics.fmean(rates)
        return means
