"""Toy problems that need no download. Each is a seeded function that returns its metrics."""

from repro.toys.approximation import difference_of_units, one_unit
from repro.toys.ensembles import bagging
from repro.toys.ravine import descent
from repro.toys.regions import capacity, xor
from repro.toys.signals import activation_curves, deep_tanh

__all__ = [
    "activation_curves",
    "bagging",
    "capacity",
    "deep_tanh",
    "descent",
    "difference_of_units",
    "one_unit",
    "xor",
]
