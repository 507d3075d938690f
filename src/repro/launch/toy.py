"""Solves one toy problem at one seed, and writes its result file."""

import inspect
from dataclasses import dataclass

import torch

from repro.config.schema import Target
from repro.errors import UserError, describe
from repro.runs.identity import target_id
from repro.runs.measurement import Measurement
from repro.runs.store import Store
from repro.targets import bind


@dataclass(frozen=True)
class Toy:
    key: str  # its dotted key in the study, for error messages
    spec: Target  # with the seed
    id: str

    @classmethod
    def checked(cls, key: str, spec: Target) -> "Toy":
        """Make a toy problem. Raises UserError if its function does not take these arguments."""
        try:
            inspect.signature(bind(key, _arguments(spec))).bind()
        except TypeError as error:
            raise UserError(f"{key}: {error}.") from error
        return cls(key, spec, target_id(key, spec))

    def is_done(self, store: Store) -> bool:
        return Measurement.is_sound(store.record("toys", self.id))

    def run(self, store: Store) -> None:
        threads = torch.get_num_threads()
        torch.set_num_threads(1)  # the tensors are so small that more threads only wait
        try:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(self.spec.spec()["seed"])
                values = dict(bind(self.key, _arguments(self.spec))())
        except (TypeError, ValueError, RuntimeError) as error:
            raise UserError(f"{self.key}: {describe(error)}") from error
        finally:
            torch.set_num_threads(threads)
        Measurement(self.key, self.spec.dump(), values).write(store.record("toys", self.id))


def _arguments(spec: Target) -> dict[str, object]:
    """Return the spec without its seed, which is given to PyTorch's generator instead."""
    return {key: value for key, value in spec.spec().items() if key != "seed"}
