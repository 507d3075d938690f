"""Maxout layers and the paper's dropout, as ordinary PyTorch modules."""

from repro.kernels import fast_paths
from repro.nn.dropout import Dropout
from repro.nn.maxout import Maxout, MaxoutConv2d

__all__ = ["Dropout", "Maxout", "MaxoutConv2d", "fast_paths"]
