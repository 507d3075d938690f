"""Computes a run's id: a hash of everything that decides its result, and of nothing else."""

import hashlib
import inspect
import json
import re
from pathlib import Path
from typing import Any

from repro.config.architecture import FROM_RUN
from repro.config.run import Protocol, RunConfig
from repro.config.schema import Target, flatten, normalise
from repro.runs.own_code import LIBRARIES, file_digest, module_digests
from repro.targets import resolve

NUMERICS = 1  # raise this when a fix changes results, so that old runs are not taken for new
_LIBRARIES = tuple(f"{name}." for name in LIBRARIES)

# Every setting decides a run's result except these. The data counts by its content, which
# `origin.data` identifies, and not by the keys under `dataset` that say where to find it.
_INCIDENTAL_KEYS = {"name", "data_dir", "output_dir", "force"}
_INCIDENTAL_SECTIONS = {"dataset", "probes", "wandb", "origin"}
_INCIDENTAL_TRAINER_KEYS = {
    "max_time", "device", "threads", "fast", "score_test", "checkpoint_seconds",
}  # fmt: skip


def decides_result(key: str) -> bool:
    """Whether a dotted key, or the name of a config group, can change a run's result."""
    section, dot, rest = key.partition(".")
    if not dot:
        return key not in _INCIDENTAL_KEYS
    if section == "trainer":
        return rest not in _INCIDENTAL_TRAINER_KEYS
    return section not in _INCIDENTAL_SECTIONS


def recipe(config: RunConfig) -> dict[str, Any]:
    """Return the values that are hashed into the id.

    Nulls are left out, and so are the defaults of layers and of the optimizer. A new key therefore
    keeps existing ids if it is null by default.
    """
    excluded: dict[str, Any] = dict.fromkeys(_INCIDENTAL_KEYS | _INCIDENTAL_SECTIONS, True)
    settings = config.dump(exclude=excluded | {"trainer": _INCIDENTAL_TRAINER_KEYS})
    settings["optimizer"] = config.optimizer.dump(exclude_defaults=True)
    # The expanded layers stand for `architecture` and `init`, so equal networks have equal ids.
    layers = config.architecture.expand(init := config.init.spec())
    settings["architecture"] = [layer.dump(exclude_defaults=True) for layer in layers]
    settings["architecture"][0]["frozen layers"] = config.architecture.freeze or None
    del settings["init"]
    if config.init.target == FROM_RUN:  # which weights it takes, and not where it found them
        for layer in settings["architecture"]:
            layer["init"] = {key: value for key, value in init.items() if key != "run"}
    values = {
        "numerics": NUMERICS,
        "seed": settings.pop("seed"),
        "data": config.origin.data,
        "sources": config.origin.sources or None,
    }
    return normalise(
        values | {"layers" if key == "architecture" else key: v for key, v in settings.items()}
    )


def run_id(config: RunConfig) -> str:
    if config.origin.data is None or config.trainer.precision == "auto":
        raise ValueError("a run has no id until its data and precision are resolved")
    return digest(recipe(config))


def first_phase(config: RunConfig) -> RunConfig:
    if config.protocol.kind == "full":
        return config
    protocol = Protocol(kind="holdout", patience=config.protocol.patience)
    return config.model_copy(update={"protocol": protocol})


def target_id(key: str, target: Target) -> str:
    """Return the id of a probe's or toy problem's result. An error message names `key`."""
    spec = target.dump()
    name = re.split(r"[.:]", target.target)[-1].lower()
    sources = _sources({key: spec})
    others = not_in_sources(module_digests(_own_targets({key: spec}).values()), sources)
    return f"{name}-{digest([NUMERICS, spec, sources | others])}"


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def seed_for(seed: int, *purpose: str | int) -> int:
    """Derive an independent seed for one purpose from a run's seed."""
    return int(digest([seed, *purpose]), 16)


def own_sources(config: RunConfig, only: set[str] | None = None) -> dict[str, str]:
    """Hash the file that defines each `_target_` that is not from this package or PyTorch.

    With `only`, just those sections of the config count.
    """
    return _sources(config.dump(include=only, exclude={"origin", "probes"}))


def own_code(config: RunConfig, only: set[str] | None = None) -> dict[str, str]:
    """Hash every module of the user's that the run's `_target_`s name or import, by its name.

    With `only`, just those sections of the config count.
    """
    values = config.dump(include=only, exclude={"origin", "probes"})
    return module_digests(_own_targets(values).values())


def not_in_sources(code: dict[str, str], sources: dict[str, str]) -> dict[str, str]:
    """Return those modules of `own_code` whose files `own_sources` has not hashed."""
    return {name: value for name, value in code.items() if value not in sources.values()}


def _own_targets(values: dict[str, Any]) -> dict[str, str]:
    return {
        key.removesuffix("._target_"): str(target)
        for key, target in flatten(values).items()
        if key.endswith("._target_") and not str(target).startswith(_LIBRARIES)
    }


def _sources(values: dict[str, Any]) -> dict[str, str]:
    sources = {}
    for key, target in _own_targets(values).items():
        found = inspect.unwrap(resolve(key, target))
        if path := getattr(inspect.getmodule(found), "__file__", None):
            sources[target] = file_digest(Path(path).read_bytes())
    return sources
