"""Measure the squared error of an ensemble of networks, on the embedded digits."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from repro.data import mnist_sample
from repro.toys.fitting import Values, minimise

TRAIN, HELD_OUT, BATCH = 1000, 1000, 50


def bagging(
    bootstrap: bool = False, dropout: float = 0, nets: int = 8, units: int = 100, steps: int = 400
) -> Values:
    """Train `nets` networks, and measure the error of an average of N of them for each N.

    The error is the squared error of the predicted probabilities, summed over the classes.
    `expected` is V/N + C(N - 1)/N, where V is the mean square of one network's errors and C is the
    mean product of two networks' errors. On the same networks that formula is an identity, so V and
    C are measured on a second set.
    """
    digits = mnist_sample()
    chosen = torch.randperm(len(digits.y_train))[: TRAIN + HELD_OUT]
    x = torch.tensor(digits.x_train)[chosen].flatten(1) / 255
    y = torch.tensor(digits.y_train)[chosen]

    def errors_of_a_net() -> Tensor:
        own = torch.randint(TRAIN, (TRAIN,)) if bootstrap else torch.arange(TRAIN)
        net = nn.Sequential(
            nn.Dropout(dropout * 0.4),  # the paper drops 0.2 of the inputs and 0.5 of the units
            nn.Linear(x.shape[1], units),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(units, len(digits.classes)),
        )

        def loss() -> Tensor:
            batch = own[torch.randint(TRAIN, (BATCH,))]
            return F.cross_entropy(net(x[batch]), y[batch])

        minimise(loss, net.parameters(), steps, lr=0.01)
        return net.eval()(x[TRAIN:]).detach().softmax(1) - F.one_hot(y[TRAIN:])

    errors = torch.stack([errors_of_a_net() for _ in range(nets)]).flatten(1)
    sizes = range(1, nets + 1)
    # Every N consecutive networks, wrapping round at the end, form one ensemble.
    means = [torch.stack([errors.roll(k, 0) for k in range(n)]).mean(0) for n in sizes]
    measured = [mean.square().sum(1).mean().item() / HELD_OUT for mean in means]
    values = {"n": list(sizes), "error": measured, "single": measured[0], "all": measured[-1]}
    if nets == 1:
        return values

    others = torch.stack([errors_of_a_net() for _ in range(nets)]).flatten(1)
    moments = others @ others.T / HELD_OUT
    v = moments.trace().item() / nets
    c = (moments.sum().item() - nets * v) / (nets * (nets - 1))
    return values | {"v": v, "c": c, "expected": [v / n + c * (n - 1) / n for n in sizes]}
