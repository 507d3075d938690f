"""The defaults that depend on another choice, which Hydra's defaults list cannot express.

`init=from_run` takes the source run's architecture and preprocessing, and a whole model takes
`init=keep`. Both give way to whatever the user has chosen.
"""

import functools
import inspect
from collections.abc import Sequence
from typing import Any

from omegaconf import OmegaConf

from repro.compose.overrides import key_of, take
from repro.compose.paths import CONF
from repro.config.architecture import FROM_RUN, KEEP, Architecture
from repro.errors import UserError
from repro.runs import store
from repro.runs.folder import RunFolder
from repro.runs.store import Store
from repro.targets import resolve

Values = dict[str, Any]


def with_source_run(
    presets: dict[str, str], values: Values, overrides: Sequence[str]
) -> tuple[dict[str, str], Values]:
    """Put the source run's sections in place of the default ones, before overrides are applied."""
    init, typed = values.get("init"), {key_of(override) for override in overrides}
    if not isinstance(init, dict) or init.get("_target_") != FROM_RUN:
        return presets, values
    if "fingerprint" in init:  # a stored config, which has its sections and has chosen its weights
        fresh = {key: value for key, value in init.items() if key != "fingerprint"}
        return presets, values | ({"init": fresh} if "init.run" in typed else {})
    run, root = (
        take(overrides, key)[0] or OmegaConf.select(OmegaConf.create(values), key)
        for key in ("init.run", "output_dir")
    )
    if not run:
        raise UserError("init.run: has no value. Give an id, a run's folder, or mnist.")
    source, presets, values = _find(run, root).config(), dict(presets), dict(values)
    source["architecture"].pop("freeze", None)
    for group in ("architecture", "preprocess"):
        option, default = _default(group)
        if group in typed or presets.get(group) != option:
            continue
        own = values[group]
        from_files = {key: value for key, value in own.items() if value != default.get(key)}
        values[group] = dict.fromkeys(own) | source[group] | from_files
        chosen = source["origin"].get("presets", {})
        presets |= {key: name for key, name in chosen.items() if key.split(".")[0] == group}
    return presets, values


def complete(values: Values, import_targets: bool) -> Values:
    """Name the source run in one way, move a whole model to its key, and give it `init=keep`."""
    init, origin = values.get("init"), values["origin"]
    if not isinstance(init, dict) or not isinstance(values.get("architecture"), dict):
        return values  # validation says what is wrong
    if init.get("_target_") == FROM_RUN and init.get("run") and "fingerprint" not in init:
        root = str(values["output_dir"])
        values = values | {"init": init | {"run": _name(_find(init["run"], root), Store(root))}}

    typed = {key_of(override) for override in origin["overrides"]}
    architecture = _with_model(values["architecture"], typed, import_targets)
    values = values | {"architecture": architecture}
    has_chosen = init != _default("init")[1] or any(key.split(".")[0] == "init" for key in typed)
    if architecture.get("model") and not has_chosen:
        presets = origin["presets"] | {"init": "keep"}
        return values | {"init": {"_target_": KEEP}, "origin": origin | {"presets": presets}}
    return values


def _with_model(architecture: Values, typed: set[str], import_targets: bool) -> Values:
    """Accept a whole model as the section's `_target_`, or as a function that is the only layer.

    A model replaces layers that the user has not written, along with their dropout.
    """
    keys, layers = Architecture.model_fields, architecture.get("layers")
    if "_target_" in architecture:
        model = {key: value for key, value in architecture.items() if key not in keys}
        architecture = {k: v for k, v in architecture.items() if k in keys} | {"model": model}
    elif import_targets and _is_one_function(layers):
        model = dict(architecture["layers"][0])
        max_norm = model.pop("max_norm", None)
        max_norm = architecture.get("max_norm") or max_norm
        architecture = architecture | {"model": model, "layers": None, "max_norm": max_norm}
    is_typed = any(key.startswith(("architecture.model", "architecture._target_")) for key in typed)
    is_default = layers == _default("architecture")[1]["layers"]
    if architecture.get("model") and layers and (is_typed or is_default):
        unasked = [
            key for key in ("dropout", "input_dropout") if f"architecture.{key}" not in typed
        ]
        return architecture | dict.fromkeys(unasked, 0) | {"layers": None}
    return architecture


def _is_one_function(layers: Any) -> bool:
    match layers:
        case [{"_target_": str() as target}] if not target.startswith(("torch.", "repro.")):
            return inspect.isfunction(resolve("architecture.layers.0", target))
    return False


def _find(run: Any, root: Any) -> RunFolder:
    try:
        return Store(str(root)).find_trained(str(run))
    except UserError as error:
        raise UserError(
            f"init.run: {error} A run that started from it goes on with `repro train --from RUN`."
        ) from error


def _name(folder: RunFolder, outputs: Store) -> str:
    """Name a run by its whole id, or by its path if it is from somewhere else."""
    homes = outputs.root / "runs", outputs.published.root / "runs", store.SHIPPED
    path = folder.path.resolve()
    at_home = path.parent in [home.resolve() for home in homes]
    return folder.id if at_home and outputs.find(folder.id).path.resolve() == path else str(path)


@functools.cache
def _default(group: str) -> tuple[str, Values]:
    """Return a group's default option, and the section that it gives."""
    root: Any = OmegaConf.to_container(OmegaConf.load(CONF / "config.yaml"))
    option = next(entry[group] for entry in root["defaults"][1:] if group in entry)
    own: Any = OmegaConf.to_container(OmegaConf.load(CONF / group / f"{option}.yaml"))
    return option, root.get(group, {}) | own
