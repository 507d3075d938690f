"""Data sets, splits, preprocessing and augmentation. These are the names that conf/ refers to."""

from repro.data.augment import WindowAndFlip
from repro.data.formats.cifar import cifar
from repro.data.formats.custom import custom
from repro.data.formats.idx import idx
from repro.data.formats.sample import mnist_sample
from repro.data.formats.svhn import svhn
from repro.data.images import Images
from repro.data.preprocess import (
    ZCA,
    GlobalContrast,
    LocalContrast,
    Scale,
    Standardise,
    StandardiseFeatures,
)

__all__ = [
    "ZCA",
    "GlobalContrast",
    "Images",
    "LocalContrast",
    "Scale",
    "Standardise",
    "StandardiseFeatures",
    "WindowAndFlip",
    "cifar",
    "custom",
    "idx",
    "mnist_sample",
    "svhn",
]
