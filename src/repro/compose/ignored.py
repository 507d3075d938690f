"""Finds settings that are accepted but do not do what they seem to, and words their warnings."""

import inspect
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from repro.config.architecture import Architecture, LayerConfig
from repro.config.run import Optimizer
from repro.config.schema import Section
from repro.errors import UserError
from repro.targets import accepts_none, resolve

_NO_PIECES = "no hidden layer has the keys `units` and `pieces`"
# For each key of `architecture`: two values that would give different layers if any layer took the
# key, and the reason why none does.
_RESHAPING: dict[str, tuple[Any, Any, str]] = {
    "depth": (1, 2, "the list has no hidden layer to repeat"),
    "width": (1000, 2000, "no hidden layer has the key `units`. Set each layer's own size"),
    "pieces": (2, 3, _NO_PIECES),
    "activation": ({}, {"min_zero": "other"}, _NO_PIECES),
    "widen": (None, "filters", "the activation leaves every layer's number of pieces as it is"),
    "batch_norm": (False, True, _NO_PIECES),
    "batch_norm_affine": (False, True, "architecture.batch_norm adds no batch normalisation"),
    "dropout": (0.1, 0.2, "every layer after the first sets its own `dropout`"),
    "input_dropout": (0.1, 0.2, "the first layer sets its own `dropout`"),
}
_SIZES = {"in_features", "in_channels", "out_features", "out_channels", "units"}


def unused_architecture_keys(architecture: Architecture, keys: Collection[str]) -> Iterator[str]:
    """Warn of those among `keys` that are set, but on which no layer depends."""
    for key, (one, another, reason) in _RESHAPING.items():
        if key not in keys or getattr(architecture, key) == Architecture.model_fields[key].default:
            continue
        if key == "pieces" and architecture.activation.get(key) == architecture.pieces:
            continue  # the layers have what was asked for
        first, second = (
            architecture.model_copy(update={key: value}).expand({}) for value in (one, another)
        )
        if first == second:
            if architecture.model:
                reason = f"this is a whole model. If it takes {key}, set +architecture.model.{key}"
            elif architecture.depth == 0:
                reason = "there is no hidden layer at architecture.depth=0"
            elif key == "pieces" and "pieces" in architecture.activation:
                reason = (
                    f"the activation sets each unit's pieces to {architecture.activation['pieces']}"
                    ". Give architecture.activation=maxout, or leave it out"
                )
            yield f"architecture.{key} has no effect: {reason}."


def repeated_dropout(architecture: Architecture) -> Iterator[str]:
    """Warn if `architecture.dropout` also goes before activations, pooling or normalisation."""
    if not architecture.dropout:
        return
    entries = [
        f"{index} ({layer.target})"
        for index, layer in enumerate(architecture.layers[:-1][: architecture.depth])
        if index and "dropout" not in layer.model_fields_set and _has_no_size(layer)
    ]
    if entries:
        twice = 1 - (1 - architecture.dropout) ** 2
        yield (
            f"architecture.dropout goes before every entry of architecture.layers but the first, "
            f"including {', '.join(entries)}. Twice in a row, it drops {twice:.0%} of the values "
            f"and not {architecture.dropout:.0%}. Give each such entry `dropout: 0`."
        )


def unknown_empty_keys(section: Section, values: Mapping[str, Any], key: str = "") -> Iterator[str]:
    """Warn of unknown keys with no value, which validation leaves out as it does every null.

    A file that holds only `seed=1` or `seed:1` is read as such a key.
    """
    for name, value in values.items():
        if name not in type(section).model_fields:
            if value is None and section.model_config["extra"] == "forbid":
                yield (
                    f"{key}{name}: there is no such key, and it has no value, so it is ignored. "
                    "In a file, write KEY: VALUE, with a space after the colon."
                )
        elif isinstance(inner := getattr(section, name), Section) and isinstance(value, Mapping):
            yield from unknown_empty_keys(inner, value, f"{key}{name}.")


def null_arguments(values: Any, key: str = "") -> Iterator[str]:
    """Warn of each null argument of a `_target_` whose default is something other than None.

    This package's own targets are meant to take their default for a null.
    """
    if not isinstance(values, Mapping | list):
        return
    children = dict(values) if isinstance(values, Mapping) else dict(enumerate(values))
    target = children.get("_target_")
    for name, value in children.items():
        inner = f"{key}.{name}" if key else str(name)
        yield from null_arguments(value, inner)
        if value is not None or not isinstance(target, str) or target.startswith("repro."):
            continue
        is_layer = key.rpartition(".")[0] == "architecture.layers"
        ours = LayerConfig if is_layer else Optimizer if key == "optimizer" else None
        always_there = inner in ("loss.label_smoothing", "schedule.warmup")  # from config.yaml
        if always_there or (ours and name in ours.model_fields):
            continue
        parameter = (_parameters(target) or {}).get(str(name))
        if parameter and parameter.default is not None and parameter.default is not parameter.empty:
            remedy = f"write `{name}: None`" if accepts_none(parameter) else "use a subclass"
            yield (
                f"{inner}: null leaves the argument out, so {target} takes its default, "
                f"{parameter.default!r}. To pass Python's None, {remedy}."
            )


def _has_no_size(layer: LayerConfig) -> bool:
    """Whether a layer, unlike a dense or convolutional one, takes no number of features."""
    if layer.target == "torch.nn.Linear" or _SIZES & layer.spec().keys():  # spares importing torch
        return False
    parameters = _parameters(layer.target)
    return parameters is not None and not _SIZES & parameters.keys()


def _parameters(target: str) -> Mapping[str, inspect.Parameter] | None:
    try:
        return inspect.signature(resolve("", target)).parameters
    except (UserError, ValueError):  # building the target gives the error, with its key
        return None
