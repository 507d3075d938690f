"""Measures each layer's gradient norm, update-to-weight ratio and share of dead units."""

import math
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from repro.nn.network import Network
from repro.training import randomness

EXAMPLES = 100  # on which the statistics are measured
UPDATES_BETWEEN = 250  # at least, because one measurement costs as much as a few updates
FLAT_SLOPE = 0.05  # an activation is flat where its slope is at most this share of that near 0
DEAD_SHARE = 0.9  # a unit is dead or saturated if it is flat for this share of the examples


def is_due(epoch: int, batches: int) -> bool:
    """Whether to measure in this epoch, given the number of batches in an epoch."""
    return (epoch - 1) % math.ceil(UPDATES_BETWEEN / batches) == 0


def measure(network: Network, x: Tensor, y: Tensor, update: Callable[[], None]) -> dict[str, float]:
    """Call `update`, and return the layer statistics of that update and of the batch `x`, `y`.

    The network and the random generators are left as the update alone would leave them.
    """
    weights = {n: w for n, w in network.weights().items() if n not in network.frozen_layers}
    before = {name: [w.detach().clone() for w in layer] for name, layer in weights.items()}
    update()

    buffers = [buffer.clone() for buffer in network.buffers()]  # such as running averages
    generators = randomness.generator_states(x.device)
    logits, statistics = _forward(network, x)
    randomness.restore_generators(generators, x.device)
    trainable = [w for layer in weights.values() for w in layer if w.requires_grad]
    gradients = torch.autograd.grad(F.cross_entropy(logits, y), trainable, materialize_grads=True)
    by_weight = dict(zip(trainable, gradients, strict=True))

    with torch.no_grad():
        for buffer, saved in zip(network.buffers(), buffers, strict=True):
            buffer.copy_(saved)
        for name, layer in weights.items():
            steps = [old.sub_(new) for old, new in zip(before[name], layer, strict=True)]
            statistics[f"{name}/gradient_norm"] = _norm(
                [by_weight[w] for w in layer if w in by_weight]
            )
            statistics[f"{name}/update_ratio"] = _norm(steps) / (_norm(layer) or math.nan)
    return {f"layers/{key}": v for key, v in sorted(statistics.items()) if math.isfinite(v)}


def _forward(network: Network, x: Tensor) -> tuple[Tensor, dict[str, float]]:
    """Return the logits, and the share of dead units in each hidden layer."""
    if model := network.whole_model:
        logits, outputs = model.activations(network[0][:-1](x))
        dead_units = {name: _by_unit(h == h[:1]).all(1) for name, h in outputs.items()}
        return logits, {f"{name}/dead": d.float().mean().item() for name, d in dead_units.items()}
    shares = {}
    *hidden, (_, output) = network.named_children()
    for name, block in hidden:
        activation = getattr(block.get_submodule("layer"), "activation", None)
        if isinstance(activation, nn.Module):
            x, dead = _through_activation(block, activation, x)
        else:
            x = block(x)
            dead = _by_unit(x == x[:1]).all(1)  # the output is the same for every example
        shares[f"{name}/dead"] = dead.float().mean().item()
    return output(x), shares


def _through_activation(
    block: nn.Module, activation: nn.Module, x: Tensor
) -> tuple[Tensor, Tensor]:
    """Return the block's output, and which of its units mostly lie where the activation is flat."""
    inputs: list[Tensor] = []
    with activation.register_forward_pre_hook(lambda _, given: inputs.append(given[0].clone())):
        h = block(x)

    def slope(z: Tensor) -> Tensor:
        z = z.detach().requires_grad_()
        return torch.autograd.grad(activation(z.clone()).sum(), z)[0].abs()

    flat = slope(inputs[0]) <= FLAT_SLOPE * slope(torch.full_like(inputs[0], 0.1))
    return h, _by_unit(flat).float().mean(1) >= DEAD_SHARE


def _by_unit(values: Tensor) -> Tensor:
    """Reshape to one row for each unit, with its values at every example and position."""
    return values.transpose(0, 1).flatten(1)


def _norm(tensors: list[Tensor] | list[nn.Parameter]) -> float:
    return math.hypot(*(torch.linalg.vector_norm(tensor).item() for tensor in tensors))
