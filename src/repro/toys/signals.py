"""Show what activations and initial weights do to a signal, before any training."""

import math

import torch
from torch import nn

from repro.toys.fitting import Values, rounded


def activation_curves(**activations: nn.Module) -> Values:
    """Tabulate each activation function and its derivative."""
    x = torch.linspace(-3, 3, 240, requires_grad=True)  # an even count steps over the kinks at 0
    values = {"x": rounded(x)}
    for name, activation in activations.items():
        y = activation(x)
        values[f"value/{name}"] = rounded(y)
        values[f"slope/{name}"] = rounded(torch.autograd.grad(y.sum(), x)[0])
    return values


def deep_tanh(std: float | None = None, depth: int = 10, units: int = 500) -> Values:
    """Pass N(0, 1) inputs through a stack of tanh layers, and measure outputs and gradients.

    Without `std` the weights have Xavier initialisation. The gradient that enters the last layer is
    N(0, 1) too.
    """
    h, weights, outputs = torch.randn(500, units), [], []
    for _ in range(depth):
        weight = torch.randn(units, units) * (1 / math.sqrt(units) if std is None else std)
        weights.append(weight.requires_grad_())
        outputs.append(h := torch.tanh(h @ weight))
    gradients = torch.autograd.grad((h * torch.randn_like(h)).sum(1).mean(), weights)

    values: Values = {
        "layer": list(range(1, depth + 1)),
        "spread": [output.std().item() for output in outputs],
        "gradient_norm": [gradient.double().norm().item() for gradient in gradients],
        "last_spread": h.std().item(),
        "last_saturated": (h.abs() > 0.95).float().mean().item(),
    }
    for layer in sorted({1, 2, (depth + 1) // 2, depth} & set(values["layer"])):
        counts, edges = torch.histogram(outputs[layer - 1].detach(), 41, range=(-1.0, 1.0))
        values[f"share/layer {layer}"] = rounded(counts / counts.sum(), 5)
        values["value"] = rounded((edges[1:] + edges[:-1]) / 2)
    return values
