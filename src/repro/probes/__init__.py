"""Probes, which measure a network after training or after each epoch of its first phase."""

from repro.probes.attack import Attack
from repro.probes.averaging import Averaging
from repro.probes.fit import CleanError
from repro.probes.gradients import GradientVariance
from repro.probes.probe import Probe, Watcher
from repro.probes.signs import Saturation, SignChanges
from repro.probes.units import Activations, Filters, UnusedFilters

__all__ = [
    "Activations",
    "Attack",
    "Averaging",
    "CleanError",
    "Filters",
    "GradientVariance",
    "Probe",
    "Saturation",
    "SignChanges",
    "UnusedFilters",
    "Watcher",
]
