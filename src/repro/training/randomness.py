"""Gives each part of a run its own random stream, so that no part changes another's numbers."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from repro.runs.identity import seed_for


def reseed(seed: int, *purpose: str | int) -> None:
    """Seed PyTorch's global generators, which dropout and augmentation draw from."""
    torch.manual_seed(seed_for(seed, *purpose))


@contextmanager
def fork_rng(device: torch.device, seed: int, *purpose: str | int) -> Iterator[None]:
    """Use a separate random stream within this block, and restore the global generators after."""
    states = generator_states(device)
    reseed(seed, *purpose)
    try:
        yield
    finally:
        restore_generators(states, device)


def shuffled(indices: Tensor, seed: int, *purpose: str | int) -> Tensor:
    """Return the indices in a random order that depends only on the seed and the purpose."""
    generator = torch.Generator().manual_seed(seed_for(seed, "order", *purpose))
    return indices[torch.randperm(len(indices), generator=generator).to(indices.device)]


def generator_states(device: torch.device) -> dict[str, Tensor]:
    states = {"cpu": torch.get_rng_state()}
    if device.type != "cpu":
        states[device.type] = torch.get_device_module(device).get_rng_state(device)
    return states


def restore_generators(states: dict[str, Tensor], device: torch.device) -> None:
    torch.set_rng_state(states["cpu"])
    if device.type != "cpu" and device.type in states:
        torch.get_device_module(device).set_rng_state(states[device.type], device)
