"""A run's id: a hash of everything that decides its result, and of nothing else."""

import hashlib
import inspect
import json
import re
from pathlib import Path
from typing import Any

from repro.config.run import Protocol, RunConfig
from repro.config.schema import Target, flatten, normalise
from repro.targets import resolve

NUMERICS = 1  # raise this when a fix changes results, so that old runs are not taken for new
_LIBRARIES = ("repro.", "torch.", "torchvision.")


def recipe(config: RunConfig) -> dict[str, Any]:
    """What is hashed. Nulls and do-nothing defaults are left out, so new keys keep old ids."""
    layers = config.architecture.expand(config.init.spec())
    trainer = config.trainer
    return normalise(
        {
            "numerics": NUMERICS,
            "seed": config.seed,
            "data": config.origin.data,
            "sources": config.origin.sources or None,
            "split": config.split.dump(),
            "preprocess": config.preprocess.dump(),
            "augment": config.augment and config.augment.dump(),
            "layers": [layer.dump(exclude_defaults=True) for layer in layers],
            "optimizer": config.optimizer.dump(exclude_defaults=True),
            "schedule": config.schedule.dump(),
            "protocol": config.protocol.dump(),
            "trainer": trainer.dump(
                include={"batch_size", "max_epochs", "max_examples", "precision"}
            ),
        }
    )


def run_id(config: RunConfig) -> str:
    if config.origin.data is None or config.trainer.precision == "auto":
        raise ValueError("a run has no id until its data and precision are settled")
    return digest(recipe(config))


def first_phase_id(config: RunConfig) -> str:
    """The id of the `holdout` run that trains just what this run's first phase does."""
    return run_id(first_phase(config))


def first_phase(config: RunConfig) -> RunConfig:
    if config.protocol.kind == "full":
        return config
    protocol = Protocol(kind="holdout", patience=config.protocol.patience)
    return config.model_copy(update={"protocol": protocol})


def target_id(key: str, target: Target) -> str:
    """For the result of a probe or a toy problem. `key` is where `target` lies in a config."""
    spec = target.dump()
    name = re.split(r"[.:]", target.target)[-1].lower()
    return f"{name}-{digest([NUMERICS, spec, _sources({key: spec})])}"


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def seed_for(seed: int, *purpose: str | int) -> int:
    return int(digest([seed, *purpose]), 16)


def own_sources(config: RunConfig) -> dict[str, str]:
    """A hash of the file that defines each `_target_` from outside the package and PyTorch."""
    return _sources(config.dump(exclude={"origin", "probes"}))


def _sources(values: dict[str, Any]) -> dict[str, str]:
    sources = {}
    for key, target in flatten(values).items():
        if key.endswith("._target_") and not str(target).startswith(_LIBRARIES):
            found = inspect.unwrap(resolve(key.removesuffix("._target_"), str(target)))
            if path := getattr(inspect.getmodule(found), "__file__", None):
                sources[target] = digest([line.hex() for line in _lines(Path(path))])
    return sources


def _lines(path: Path) -> list[bytes]:
    return path.read_bytes().splitlines()  # so that line endings do not count
