"""Measure how the network fares on adversarial examples."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from repro.nn.network import Network
from repro.probes.probe import Data, Probe, Values


@dataclass(frozen=True)
class Attack(Probe):
    """Score the network on examples moved by the fast gradient sign method.

    Each preprocessed input moves by `epsilon` in the direction that raises the loss, and is not
    clipped. `error` is the result with the cross-entropy's gradient, and `confidence` is the mean
    probability of the predicted class over those mistakes.

    Where the right class's probability rounds to 1, that gradient loses its largest term, and the
    attack is weaker than it should be. `exact_error` uses the log odds against the right class,
    whose gradient has the same signs in exact arithmetic and does not lose the term.
    """

    epsilon: float = 0.25
    part: str = "test"

    def __post_init__(self) -> None:
        if self.part not in ("test", "valid"):
            raise ValueError("part must be 'test' or 'valid'")
        if self.epsilon < 0:
            raise ValueError(f"epsilon must not be negative, and is {self.epsilon}")

    def measure(self, network: Network, data: Data) -> Values:
        if (part := getattr(data, self.part)) is None:
            raise ValueError("the test set is out of bounds here, so give it part=valid")
        mistakes, exact_mistakes, confidence = 0, 0, 0.0
        for x, y in part.batches():
            logits = network(self._attacked(network, x, y, F.cross_entropy))
            is_wrong = logits.argmax(1) != y
            mistakes += int(is_wrong.sum())
            confidence += float(logits[is_wrong].softmax(1).amax(1).sum())
            logits = network(self._attacked(network, x, y, _log_odds))
            exact_mistakes += int((logits.argmax(1) != y).sum())
        count = len(part.indices)
        errors = {"error": mistakes / count, "exact_error": exact_mistakes / count}
        return errors | {"confidence": confidence / mistakes} if mistakes else errors

    @torch.enable_grad()
    def _attacked(
        self, network: Network, x: Tensor, y: Tensor, loss: Callable[[Tensor, Tensor], Tensor]
    ) -> Tensor:
        x = x.detach().requires_grad_()
        (gradient,) = torch.autograd.grad(loss(network(x), y), x)
        return x.detach() + self.epsilon * gradient.sign()


def _log_odds(logits: Tensor, labels: Tensor) -> Tensor:
    """Compute the mean of log((1 - p) / p), where p is the probability of the right class."""
    is_right = F.one_hot(labels, logits.shape[1]).bool()
    return (logits.masked_fill(is_right, -torch.inf).logsumexp(1) - logits[is_right]).mean()
