"""Time each compiled pass of a network, and give its share of the matrix-product peak.

python scripts/bench_kernels.py cifar10_small cifar10

It uses one thread in fp32 and random inputs. Each figure is the best CPU time of several rounds.
The share counts only the multiplications that a kernel really does, as two operations each.
"""

import math
import sys
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import torch
import torch.nn.functional as F
from torch import Tensor

from repro.compose.composer import Composer
from repro.inference.build import build_network
from repro.kernels import native
from repro.kernels.layer import LayerSizes
from repro.text import columns

ROUNDS, CLASSES, PEAK_SIDE = 15, 10, 1024


def cpu_seconds(function: Callable[..., Any], *arguments: Any) -> float:
    started = time.process_time()
    function(*arguments)
    return time.process_time() - started


def matrix_product_peak() -> float:
    """Measure the multiplications a second in the faster of PyTorch's two matrix products."""
    matrices = [torch.randn(PEAK_SIDE, PEAK_SIDE)]
    if torch.backends.mkldnn.is_available():  # on AMD's processors oneDNN is well ahead
        matrices.append(matrices[0].to_mkldnn())
    return PEAK_SIDE**3 / min(cpu_seconds(F.linear, a, a) for a in matrices)


def taps_inside(layer: LayerSizes, positions: Tensor, side: int) -> Tensor:
    """Count the kernel's entries along one axis that fall in the image, at each output position."""
    first = positions - layer.padding
    return ((first + layer.kernel).clamp(max=side) - first.clamp(min=0)).clamp(min=0)


def forward_multiplications(kernel: str, layer: LayerSizes, x: Tensor) -> int:
    n, c, f, k = layer.batch, layer.channels, layer.units * layer.pieces, layer.kernel
    (height, width), (out_height, out_width) = (layer.height, layer.width), out_size(layer)
    across, down = width + layer.padding, height + layer.padding
    frequencies, pairs = across // 2 + 1, down // 2 + 1
    if kernel == "dense_forward":
        return int(x.count_nonzero()) * f
    if kernel == "direct_forward":  # it skips the padding above and below the image
        rows = int(taps_inside(layer, torch.arange(out_height), height).sum())
        return n * f * c * k * out_width * rows
    if kernel == "rowwise_forward":
        transforms = 3 * c * (n * (height + 2 * layer.padding) * width + f * k * k)
        product_and_back = n * f * out_height * (3 * c * k + 2 * math.ceil(out_width / 2))
        return frequencies * (transforms + product_and_back)

    def transform(rows: int, columns: int) -> int:
        return frequencies * rows * (2 * columns + 4 * pairs)

    real_columns = 2 - across % 2  # these frequencies need only one slot of each pair
    planes = 3 * ((frequencies - real_columns) * down + real_columns * pairs)
    back = n * f * 2 * frequencies * out_height * (down + out_width)
    return n * c * transform(height, width) + f * c * transform(k, k) + n * f * c * planes + back


def backward_multiplications(
    layer: LayerSizes, grad: Tensor, winner: Tensor, input_gradient: bool
) -> int:
    """Count the work for each output that won and has a gradient. A dense layer is 1 x 1."""
    by_unit = layer.batch * layer.units, -1
    outputs = torch.zeros(by_unit[0], layer.pieces * math.prod(out_size(layer)))
    outputs.scatter_add_(1, winner.view(by_unit).long(), grad.view(by_unit))
    hits = outputs.view(-1, *out_size(layer)).count_nonzero(0)
    taps = int(hits.sum()) * layer.kernel**2
    if input_gradient:  # unlike the weight gradient, it skips the padding
        rows = taps_inside(layer, torch.arange(layer.out_height), layer.height)
        columns = taps_inside(layer, torch.arange(layer.out_width), layer.width)
        taps += int((hits * rows.outer(columns)).sum())
    return taps * layer.channels


def out_size(layer: LayerSizes) -> tuple[int, int]:
    return layer.out_height, layer.out_width


def multiplications(kernel: str, layer: LayerSizes, *arguments: Any) -> int:
    """Count the multiplications in one call of a kernel, from the arguments of that call."""
    if kernel.endswith("_forward"):
        x, _weight, _bias, _h, _winner = arguments[-5:]
        return forward_multiplications(kernel, layer, x)
    grad_h, winner, _x, _weight, grad_x, _grad_weight, _grad_bias = arguments
    return backward_multiplications(layer, grad_h, winner, grad_x is not None)


def profile(name: str) -> None:
    config = Composer(None).config([f"experiment={name}"])
    shape = (1, 28, 28) if name.startswith("mnist") else (3, 32, 32)
    network = build_network(config, shape, CLASSES)
    x = torch.randn(config.trainer.batch_size, *shape)
    with mock.patch.object(native, "call", wraps=native.call) as spy:
        F.cross_entropy(network(x), torch.randint(CLASSES, (len(x),))).backward()
    calls = [call.args for call in spy.call_args_list if call.args[0] != "dropout"]

    peak, seconds = 0.0, [math.inf] * len(calls)
    for _ in range(ROUNDS):
        peak = max(peak, matrix_product_peak())
        timed = [cpu_seconds(native.call, *call) for call in calls]
        seconds = list(map(min, seconds, timed))

    def cells(index: int) -> list[str]:
        count = multiplications(*calls[index])
        share = count / seconds[index] / peak
        return [f"{seconds[index] * 1e3:.1f}", f"{2 * count / 1e9:.2f}", f"{share:.0%}"]

    header = [
        "layer",
        "method",
        "forward ms",
        "GFLOP",
        "of peak",
        "backward ms",
        "GFLOP",
        "of peak",
    ]
    rows = [
        [str(i + 1), calls[i][0].removesuffix("_forward"), *cells(i), *cells(-1 - i)]
        for i in range(len(calls) // 2)
    ]
    print(f"{name}, a batch of {len(x)}. The peak is {2 * peak / 1e9:.0f} GFLOP/s.")
    print(columns(header, rows))


if __name__ == "__main__":
    if isinstance(reason := native.load(), str):
        sys.exit(f"There are no compiled kernels to time: {reason}")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    for experiment in sys.argv[1:] or ["cifar10_small", "cifar10"]:
        profile(experiment)
