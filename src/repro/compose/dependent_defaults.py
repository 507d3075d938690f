"""The defaults that depend on another choice, which Hydra's defaults list cannot express.

`init=from_run` takes the source run's architecture and preprocessing, and a whole model takes
`init=keep`. Both give way to whatever the user has chosen.
"""

import inspect
import re
from collections.abc import Sequence
from typing import Any

from omegaconf import OmegaConf

from repro.compose.overrides import key_of, take
from repro.config import shipped
from repro.config.architecture import FROM_RUN, KEEP, Architecture
from repro.errors import UserError
from repro.runs import store
from repro.runs.folder import RunFolder
from repro.runs.store import Store
from repro.targets import resolve

Values = dict[str, Any]

_MODEL_TARGET = "architecture.model._target_"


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
        option, default = shipped.default_option(group), shipped.section(group)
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

    architecture, presets = _with_model(values["architecture"], import_targets), origin["presets"]
    if isinstance(model := architecture.get("model"), dict):
        typed = {key_of(as_model(override)) for override in origin["overrides"]}
        layers = architecture.get("layers")
        names_model = {"architecture.model", "architecture._target_", _MODEL_TARGET} & typed
        if layers and (names_model or layers == shipped.section("architecture")["layers"]):
            # The model replaces a list of layers, so that list's dropout goes too.
            unasked = [k for k in ("dropout", "input_dropout") if f"architecture.{k}" not in typed]
            architecture = architecture | dict.fromkeys(unasked, 0) | {"layers": None}
            presets = presets | {"architecture": str(model.get("_target_")).rpartition(".")[2]}
        groups = {key.split(".")[0] for key in typed}
        if init == shipped.section("init") and "init" not in groups:
            values, presets = values | {"init": {"_target_": KEEP}}, presets | {"init": "keep"}
    return values | {"architecture": architecture, "origin": origin | {"presets": presets}}


def as_model(override: str) -> str:
    """Rewrite an override such as `architecture=torchvision.models.vgg11` to the key it means."""
    key, _, value = override.partition("=")
    is_import_path = re.fullmatch(r"\w+(\.[^\W\d]\w*)+", value) and not value.endswith(".yaml")
    return f"++{_MODEL_TARGET}={value}" if key == "architecture" and is_import_path else override


def _with_model(architecture: Values, import_targets: bool) -> Values:
    """Accept a whole model as the section's `_target_`, or as a function that is the only layer."""
    keys, arguments = Architecture.model_fields, architecture.get("model") or {}
    if not isinstance(arguments, dict):
        return architecture
    if "_target_" in architecture:
        model = arguments | {key: value for key, value in architecture.items() if key not in keys}
        return {key: value for key, value in architecture.items() if key in keys} | {"model": model}
    if import_targets and _is_one_function(architecture.get("layers")):
        model = architecture["layers"][0] | arguments
        max_norm = model.pop("max_norm", None)
        max_norm = architecture.get("max_norm") or max_norm
        return architecture | {"model": model, "layers": None, "max_norm": max_norm}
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
