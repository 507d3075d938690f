"""Reads the `hydra` section of a config: the launcher, the sweep, and what is not used."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from omegaconf import DictConfig, OmegaConf

from repro.compose.overrides import is_for_hydra, key_of, parse, quoted
from repro.config.schema import flatten

LAUNCHER = "hydra/launcher"
# Keys that start with one of these are handed to the launcher.
_FOR_LAUNCHER = (LAUNCHER, "hydra.launcher", "hydra.job.name", "hydra.job.env_", "hydra.callbacks")
_PARAMS = "hydra.sweeper.params"
_FOR_SWEEP = ("hydra.mode", _PARAMS)
_FOLDERS = ("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir")
_FILLED_IN_BY_HYDRA = (
    "hydra.overrides", "hydra.runtime", "hydra.job.config_name", "hydra.job.override_dirname",
)  # fmt: skip


@dataclass(frozen=True)
class HydraSection:
    """What the chosen files ask of Hydra."""

    launcher: tuple[str, ...] = ()  # as overrides
    params: tuple[str, ...] = ()  # hydra.sweeper.params, as overrides
    mode: str | None = None  # RUN or MULTIRUN
    unused: list[str] = field(default_factory=list)  # the other keys that were changed

    @classmethod
    def read(cls, config: DictConfig, default: DictConfig) -> "HydraSection":
        """Compare a composed config with Hydra's defaults for the same launcher."""
        ours, theirs = (
            flatten(OmegaConf.to_container(c.hydra), "hydra") for c in (config, default)
        )
        changed = [
            key
            for key, value in ours.items()
            if theirs.get(key) != value and not key.startswith((*_FILLED_IN_BY_HYDRA, *_FOR_SWEEP))
        ]
        chosen = config.hydra.runtime.choices[LAUNCHER]
        launcher = [f"{LAUNCHER}={chosen}"] * (chosen != "basic") + [
            f"++{key}={_written(OmegaConf.select(config, key))}"
            for key in changed
            if key.startswith(_FOR_LAUNCHER)
        ]
        mode = config.hydra.mode.name if config.hydra.mode else None
        unused = [key for key in changed if not key.startswith(_FOR_LAUNCHER)]
        return cls(tuple(launcher), _params(ours), mode, unused)


def is_for_sweep(override: str) -> bool:
    return key_of(override).startswith(_PARAMS)


def typed_params(overrides: Sequence[str]) -> tuple[str, ...]:
    """Read overrides of `hydra.sweeper.params`. Hydra itself fails on a dict there."""
    typed = {key_of(o): parse(o) for o in overrides if is_for_sweep(o)}
    values = {
        key: o.input_line.partition("=")[2] if o.is_sweep_override() and o.input_line else o.value()
        for key, o in typed.items()
    }
    return _params(flatten(values))


def _params(values: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(
        f"{key.removeprefix(f'{_PARAMS}.')}={value}"
        for key, value in values.items()
        if key.startswith(f"{_PARAMS}.")
    )


def is_output_folder(override: str) -> bool:
    return key_of(override) in _FOLDERS


def unused_warnings(overrides: Sequence[str], sections: Iterable[HydraSection]) -> list[str]:
    """Word a warning for each of Hydra's keys, typed or in a file, that has no effect here."""
    typed = [key_of(o) for o in overrides if is_for_hydra(o)]
    keys = [key for key in typed if not key.startswith((*_FOR_LAUNCHER, *_FOR_SWEEP))]
    keys += [key for section in sections for key in section.unused]
    # A choice such as hydra/job_logging changes many keys, so only their section is named.
    named = [key if key in _FOLDERS else ".".join(key.split(".")[:3]) for key in keys]
    return [f"{key} has no effect on a run.{_remedy(key)}" for key in dict.fromkeys(named)]


def _remedy(key: str) -> str:
    if key in _FOLDERS:
        return " Runs go to OUTPUT_DIR/runs/ID: choose the place with output_dir=FOLDER."
    return " Give --config-dir FOLDER." if key == "hydra.searchpath" else ""


def _written(value: Any) -> str:
    """Write a resolved value in the grammar of overrides."""
    if OmegaConf.is_config(value):
        value = OmegaConf.to_container(value, resolve=True)
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{_written(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_written, value)) + "]"
    return quoted(value.replace("${", r"\${")) if isinstance(value, str) else json.dumps(value)
