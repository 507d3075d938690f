"""The baseline for speed: the same network and update, written in stock PyTorch alone."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Baseline:
    """Trains as a competent user would: with channels last, `nn.Dropout`, `max` and fused SGD.

    `layers` describes an architecture: each has a `_target_`, that class's arguments, and perhaps
    `dropout`, `max_norm` and `lr_scale`. `nn.Dropout` always rescales, so `rescale` is ignored.
    """

    def __init__(
        self,
        layers: Sequence[Mapping[str, Any]],
        input_shape: Sequence[int],
        classes: int,
        precision: str = "fp32",
        device: torch.device | str = "cpu",
        compiled: bool = False,
        *,
        lr: float = 0.01,
        momentum: float = 0.5,
    ) -> None:
        self.device, self.bf16 = torch.device(device), precision == "bf16"
        self.net = nn.Sequential()
        self.max_norms: list[tuple[Tensor, float]] = []
        groups = []
        example = torch.zeros(1, *input_shape)
        for layer in layers:
            block = _block(layer, example, classes)
            with torch.no_grad():
                example = block(example)
            self.net.append(block.to(self.device).to(memory_format=torch.channels_last))
            groups.append({"params": block.parameters(), "lr": lr * layer.get("lr_scale", 1.0)})
            for name, parameter in block.named_parameters():
                if name.endswith("weight") and layer.get("max_norm") is not None:
                    self.max_norms.append((parameter, layer["max_norm"]))
        self.optimizer = torch.optim.SGD(groups, lr=lr, momentum=momentum, fused=True)
        self.forward = torch.compile(self.net) if compiled else self.net

    def step(self, x: Tensor, y: Tensor) -> Tensor:
        """Make one update, including the max-norm constraint, and return the loss."""
        if x.dim() == 4:
            x = x.contiguous(memory_format=torch.channels_last)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
            logits = self.forward(x)
        loss = F.cross_entropy(logits.float(), y)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        with torch.no_grad():
            for weight, max_norm in self.max_norms:
                axes = tuple(range(1, weight.dim()))
                norm = torch.linalg.vector_norm(weight, dim=axes, keepdim=True)
                weight.mul_((max_norm / norm).clamp(max=1))
        return loss.detach()


class _MaxOverPieces(nn.Module):
    def __init__(self, pieces: int) -> None:
        super().__init__()
        self.pieces = pieces

    def forward(self, z: Tensor) -> Tensor:
        # Take the maximum on the last axis, so that feature maps stay channels last.
        return z.movedim(1, -1).unflatten(-1, (-1, self.pieces)).max(-1).values.movedim(-1, 1)


class _UntiedBias(nn.Module):
    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(1, *shape))

    def forward(self, z: Tensor) -> Tensor:
        return z + self.bias.to(z.dtype)


def has_stock_version(layer: Mapping[str, Any]) -> bool:
    """Whether the baseline can compute what this layer does."""
    kinds = "repro.nn.Maxout", "repro.nn.MaxoutConv2d", "torch.nn.Linear"
    return layer["_target_"] in kinds and not any(
        map(layer.get, ("activation", "gate", "batch_norm"))
    )


def _block(layer: Mapping[str, Any], example: Tensor, classes: int) -> nn.Sequential:
    """Build the stock modules for one layer, given an example of its input."""
    kind = layer["_target_"].rpartition(".")[2]
    if not has_stock_version(layer):
        raise ValueError(f"the baseline has only maxout layers and a softmax, not {dict(layer)}")
    block = nn.Sequential(nn.Dropout(layer.get("dropout") or 0.0))
    if kind == "Linear":
        return block.extend([nn.Flatten(), nn.Linear(example.numel(), classes)])

    filters = layer["units"] * layer["pieces"]
    if kind == "Maxout":
        block.extend([nn.Flatten(), nn.Linear(example.numel(), filters)])
    else:
        tied, padding = layer.get("tied_bias", True), layer.get("padding", 0)
        conv = nn.Conv2d(
            example.shape[1], filters, layer["kernel_size"], padding=padding, bias=tied
        )
        block.append(conv)
        if not tied:
            block.append(_UntiedBias(*conv(example).shape[1:]))
    block.append(_MaxOverPieces(layer["pieces"]))
    if layer.get("min_zero"):
        block.append(nn.ReLU())
    if kind == "MaxoutConv2d":
        size, stride = layer.get("pool_size", 1), layer.get("pool_stride", 1)
        block.append(nn.MaxPool2d(size, stride, ceil_mode=True))
    return block
