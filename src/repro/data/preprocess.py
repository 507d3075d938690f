"""Preprocessing steps, as modules that keep the shape (N, C, H, W), or a table's (N, features).

The first step gets pixels in 0 to 255, or unscaled features. A step that learns from data has
`fit(batches)`, and keeps what it learnt in buffers.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

MAX_ZCA_FEATURES = 8192  # ZCA needs float64 matrices with this many rows and columns
_IMAGE = (1, 2, 3)


class Scale(nn.Module):
    def __init__(self, divisor: float) -> None:
        super().__init__()
        _require_positive(divisor=divisor)
        self.divisor = divisor

    def forward(self, x: Tensor) -> Tensor:
        return x / self.divisor


class GlobalContrast(nn.Module):
    """Apply global contrast normalisation (GCN): centre each image and scale it to norm `length`.

    A constant image becomes zeros.
    """

    def __init__(self, length: float) -> None:
        super().__init__()
        _require_positive(length=length)
        self.length = length

    def forward(self, x: Tensor) -> Tensor:
        x = x - x.mean(_IMAGE, keepdim=True)
        divisor = torch.linalg.vector_norm(x, dim=_IMAGE, keepdim=True) / self.length
        return x / torch.where(divisor < 1e-8, 1.0, divisor)


class Standardise(nn.Module):
    """Centre each image and divide it by sqrt(variance + bias): the GCN used for SVHN in 2013."""

    def __init__(self, bias: float) -> None:
        super().__init__()
        _require_positive(bias=bias)
        self.bias = bias

    def forward(self, x: Tensor) -> Tensor:
        x = x - x.mean(_IMAGE, keepdim=True)
        return x / (x.square().mean(_IMAGE, keepdim=True) + self.bias).sqrt()


class StandardiseFeatures(nn.Module):
    """Give each feature mean 0 and variance 1 over the training set.

    A feature that is constant there always becomes 0, since nothing can be learnt about it.
    """

    mean: Tensor
    scale: Tensor  # 1 / standard deviation

    def __init__(self, in_features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(in_features))
        self.register_buffer("scale", torch.ones(in_features))

    def fit(self, batches: Iterable[Tensor]) -> None:
        count, origin = 0, None
        total, squares = torch.zeros(2, len(self.mean), dtype=torch.float64)
        for batch in batches:
            rows = batch.flatten(1).double()
            # Measured from the first row, a large mean cannot swamp a small variance.
            origin = rows[0] if origin is None else origin
            count += len(rows)
            total += (rows - origin).sum(0)
            squares += (rows - origin).square().sum(0)
        variance = squares / count - (total / count).square()
        self.mean.copy_(total / count + origin)
        self.scale.copy_(torch.where(variance > 1e-70, variance.rsqrt(), 0))

    def forward(self, x: Tensor) -> Tensor:
        return ((x.flatten(1) - self.mean) * self.scale).view_as(x)


class ZCA(nn.Module):
    """Apply ZCA whitening: (x - mean) (covariance + bias I)^(-1/2)."""

    mean: Tensor
    matrix: Tensor

    def __init__(self, in_features: int, bias: float) -> None:
        super().__init__()
        _require_positive(bias=bias)
        if in_features > MAX_ZCA_FEATURES:
            raise ValueError(
                f"ZCA takes up to {MAX_ZCA_FEATURES} values an image, and these have "
                f"{in_features}. Use smaller images (dataset.size=32), or preprocess=gcn_lcn."
            )
        self.bias = bias
        self.register_buffer("mean", torch.zeros(in_features))
        self.register_buffer("matrix", torch.eye(in_features))

    def fit(self, batches: Iterable[Tensor]) -> None:
        count = 0
        total = torch.zeros_like(self.mean, dtype=torch.float64)
        products = torch.zeros_like(self.matrix, dtype=torch.float64)
        for batch in batches:
            rows = batch.flatten(1)
            count += len(rows)
            total += rows.sum(0, dtype=torch.float64)
            products += rows.T @ rows
        mean = total / count
        values, vectors = torch.linalg.eigh(products / count - mean.outer(mean))
        self.mean.copy_(mean)
        self.matrix.copy_(vectors * (values.clamp(min=0) + self.bias).rsqrt() @ vectors.T)

    def forward(self, x: Tensor) -> Tensor:
        return ((x.flatten(1) - self.mean) @ self.matrix).view_as(x)


class LocalContrast(nn.Module):
    """Apply LeCun's local contrast normalisation to each channel, as the authors' code does.

    The result is (x - G*x) / max(s, mean of s, threshold), where s = sqrt(G*x^2) and G is a
    Gaussian. Unlike in the textbook version, s is computed from the uncentred x, and the borders
    are padded with zeros.
    """

    def __init__(self, kernel_size: int, sigma: float, threshold: float) -> None:
        super().__init__()
        _require_positive(kernel_size=kernel_size, sigma=sigma, threshold=threshold)
        if kernel_size % 2 == 0:
            raise ValueError(f"kernel_size must be odd, not {kernel_size}")
        self.radius, self.sigma, self.threshold = kernel_size // 2, sigma, threshold

    def forward(self, x: Tensor) -> Tensor:
        # The Gaussian is separable, so filtering is a banded matrix on each side.
        rows, columns = self._band(x.shape[2], x), self._band(x.shape[3], x)
        spread = (rows @ x.square() @ columns).sqrt()
        floor = spread.mean((2, 3), keepdim=True).clamp(min=self.threshold)
        return (x - rows @ x @ columns) / torch.maximum(spread, floor)

    def _band(self, side: int, like: Tensor) -> Tensor:
        def gaussian(distance: Tensor) -> Tensor:
            return (-0.5 * (distance / self.sigma) ** 2).exp() * (distance.abs() <= self.radius)

        at = torch.arange(side, dtype=like.dtype, device=like.device)
        taps = torch.arange(-self.radius, self.radius + 1, dtype=like.dtype, device=like.device)
        return gaussian(at[:, None] - at) / gaussian(taps).sum()


def _require_positive(**values: float) -> None:
    for name, value in values.items():
        if not value > 0:
            raise ValueError(f"{name} must be positive, not {value}")
