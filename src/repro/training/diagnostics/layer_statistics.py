"""Each layer's gradient norm, update-to-weight ratio, and share of dead or saturated units."""

import math
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from repro.nn.network import Network
from repro.training import randomness

EXAMPLES = 100
UPDATES_BETWEEN = 250  # a reading costs a few updates
FLAT = 0.05  # of an activation's slope near 0
MOSTLY = 0.9  # of the examples


def is_due(epoch: int, batches: int) -> bool:
    return (epoch - 1) % math.ceil(UPDATES_BETWEEN / batches) == 0


def read(network: Network, x: Tensor, y: Tensor, update: Callable[[], None]) -> dict[str, float]:
    """Makes `update` on the way. The network is left as the update alone would leave it."""
    weights = network.weights()
    before = {name: [w.detach().clone() for w in layer] for name, layer in weights.items()}
    update()

    buffers = [buffer.clone() for buffer in network.buffers()]  # such as running averages
    generators = randomness.generator_states(x.device)
    logits, readings = _forward(network, x)
    randomness.restore_generators(generators, x.device)
    learning = [w for layer in weights.values() for w in layer if w.requires_grad]
    gradients = torch.autograd.grad(F.cross_entropy(logits, y), learning, materialize_grads=True)
    by_weight = dict(zip(learning, gradients, strict=True))

    with torch.no_grad():
        for buffer, saved in zip(network.buffers(), buffers, strict=True):
            buffer.copy_(saved)
        for name, layer in weights.items():
            steps = [old.sub_(new) for old, new in zip(before[name], layer, strict=True)]
            readings[f"{name}/gradient_norm"] = _norm(
                [by_weight[w] for w in layer if w in by_weight]
            )
            readings[f"{name}/update_ratio"] = _norm(steps) / (_norm(layer) or math.nan)
    return {f"layers/{key}": v for key, v in sorted(readings.items()) if math.isfinite(v)}


def _forward(network: Network, x: Tensor) -> tuple[Tensor, dict[str, float]]:
    shares = {}
    *hidden, (_, output) = network.named_children()
    for name, block in hidden:
        activation = getattr(block.get_submodule("layer"), "activation", None)
        if isinstance(activation, nn.Module):
            x, stuck = _through_activation(block, activation, x)
        else:
            x = block(x)
            stuck = _by_unit(x == x[:1]).all(1)  # the same for every example
        shares[f"{name}/dead"] = stuck.float().mean().item()
    return output(x), shares


def _through_activation(
    block: nn.Module, activation: nn.Module, x: Tensor
) -> tuple[Tensor, Tensor]:
    """The block's output, and which of its units mostly lie where the activation is flat."""
    inputs: list[Tensor] = []
    with activation.register_forward_pre_hook(lambda _, given: inputs.append(given[0].clone())):
        h = block(x)

    def slope(z: Tensor) -> Tensor:
        z = z.detach().requires_grad_()
        return torch.autograd.grad(activation(z.clone()).sum(), z)[0].abs()

    flat = slope(inputs[0]) <= FLAT * slope(torch.full_like(inputs[0], 0.1))
    return h, _by_unit(flat).float().mean(1) >= MOSTLY


def _by_unit(values: Tensor) -> Tensor:
    """(units, examples and positions)"""
    return values.transpose(0, 1).flatten(1)


def _norm(tensors: list[Tensor] | list[nn.Parameter]) -> float:
    return math.hypot(*(torch.linalg.vector_norm(tensor).item() for tensor in tensors))
