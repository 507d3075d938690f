"""Measure how well weight scaling at test time approximates an average over sub-networks."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from repro.nn.network import Network
from repro.probes.probe import Data, Probe, Values


@dataclass(frozen=True)
class Averaging(Probe):
    """Compare weight scaling with an average of n sampled sub-networks, for each n in `counts`.

    Dropout masks are drawn as in training, anew for each example. The largest n sets how many are
    drawn. The metrics for a smaller n are means over all the disjoint groups of that size.
    `halved_error` is the error with weight scaling.
    """

    counts: Sequence[int] = (1, 5, 10, 50, 100, 500, 1000)
    part: str = "test"

    def __post_init__(self) -> None:
        if self.part not in ("test", "valid"):
            raise ValueError("part must be 'test' or 'valid'")
        counts = self.counts if isinstance(self.counts, list | tuple) else []
        if not counts or not all(type(n) is int and n >= 1 for n in counts):
            raise ValueError("counts must be a list of whole numbers from 1 up")

    def measure(self, network: Network, data: Data) -> Values:
        if (part := getattr(data, self.part)) is None:
            raise ValueError("the test set is out of bounds here, so give it part=valid")
        counts = sorted(set(self.counts))
        sums: dict[str, Tensor] = defaultdict(lambda: torch.zeros(len(counts), dtype=torch.double))
        mistakes = 0
        for x, y in part.batches():
            weight_scaled = network.eval()(x).log_softmax(1)
            mistakes += int((weight_scaled.argmax(1) != y).sum())
            network.sampling()
            draws = torch.stack([network(x).log_softmax(1) for _ in range(counts[-1])])
            for index, n in enumerate(counts):
                groups = draws[: len(draws) // n * n].unflatten(0, (-1, n))
                for name, values in _compare(
                    groups, weight_scaled, y
                ).items():  # (groups, examples)
                    sums[name][index] += values.float().mean(0).sum().item()

        series = {name: (total / len(part.indices)).tolist() for name, total in sums.items()}
        ends = {f"last_{name}": values[-1] for name, values in series.items()}
        ends |= {f"first_{name}": values[0] for name, values in series.items()}
        return {"n": counts, "halved_error": mistakes / len(part.indices)} | series | ends


def geometric_mean(log_probabilities: Tensor) -> Tensor:
    """Take the renormalised geometric mean over (..., sub-networks, examples, classes)."""
    return log_probabilities.mean(-3).log_softmax(-1)


def arithmetic_mean(log_probabilities: Tensor) -> Tensor:
    return log_probabilities.logsumexp(-3) - math.log(log_probabilities.shape[-3])


def divergence(log_p: Tensor, log_q: Tensor) -> Tensor:
    """Compute the KL divergence KL(p || q) in nats, summed over the classes."""
    return (log_p.exp() * (log_p - log_q)).sum(-1)


def _compare(groups: Tensor, weight_scaled: Tensor, labels: Tensor) -> dict[str, Tensor]:
    geometric, arithmetic = geometric_mean(groups), arithmetic_mean(groups)
    return {
        "error": geometric.argmax(-1) != labels,
        "kl": divergence(weight_scaled, geometric),
        "reverse_kl": divergence(geometric, weight_scaled),
        "arithmetic_error": arithmetic.argmax(-1) != labels,
        "arithmetic_kl": divergence(weight_scaled, arithmetic),
    }
