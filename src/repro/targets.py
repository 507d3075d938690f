"""Turns a `_target_` and its keys into an object, with messages that name the key at fault."""

import functools
import inspect
import pkgutil
import re
import typing
from collections.abc import Callable, Mapping
from types import NoneType, UnionType
from typing import Any

from repro.errors import UserError, suggest

_PLAIN = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


def resolve(key: str, target: str) -> Callable[..., Any]:
    """Import the class or function that `target` names. An error message names `key`."""
    try:
        found: Callable[..., Any] = pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise UserError(
            f"{key}._target_: cannot import '{target}' ({error}). Check the spelling, and that "
            "its module is installed or lies in the current folder or in --config-dir."
        ) from error
    if not callable(found):
        raise UserError(f"{key}._target_: '{target}' is not a class or function. Name one.")
    return found


def bind(key: str, spec: Mapping[str, Any]) -> functools.partial[Any]:
    """Check the arguments in `spec` and bind them to its target. An error message names `key`."""
    target = resolve(key, spec["_target_"])
    parameters = inspect.signature(target).parameters
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    arguments = {}
    for name, value in spec.items():
        if name == "_target_":
            continue
        if name in parameters:
            value = _argument(f"{key}.{name}", value, parameters[name])
        elif not takes_any:
            raise UserError(
                f"{key}.{name}: {spec['_target_']} has no such key. {suggest(name, parameters)}"
            )
        nested = isinstance(value, Mapping) and "_target_" in value
        arguments[name] = build(f"{key}.{name}", value) if nested else value
    return functools.partial(target, **arguments)


def build(key: str, spec: Mapping[str, Any], *args: Any) -> Any:
    make = bind(key, spec)
    try:
        return make(*args)
    except (TypeError, ValueError) as error:
        raise UserError(f"{key}: {error}") from error


def accepts_none(parameter: inspect.Parameter) -> bool:
    """Whether the text `None` stands for Python's None as this argument. A null leaves it out."""
    if parameter.annotation is parameter.empty:
        return isinstance(parameter.default, int | float | tuple)
    types = _type_names(parameter)
    return bool(types & {"None", "Optional"}) and not types & {"str", "Literal"}


def _argument(key: str, value: Any, parameter: inspect.Parameter) -> Any:
    """Check a config's value, and give it the type that the parameter asks for.

    A config holds 1.0 as 1, so that both give the same run id. This restores the float.
    """
    if value == "None" and accepts_none(parameter):
        return None
    value, default = _checked(key, value, parameter.annotation), parameter.default
    types = _type_names(parameter)
    if parameter.annotation is parameter.empty:
        defaults = default if isinstance(default, tuple | list) else [default]
        types = {type(item).__name__ for item in defaults}
    return _as_floats(value) if "float" in types and "int" not in types else value


def _type_names(parameter: inspect.Parameter) -> set[str]:
    """Return the names in a parameter's annotation, which may be a type or a string."""
    return set(re.findall(r"\w+", str(parameter.annotation)))


def _as_floats(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_floats(item) for item in value]
    return float(value) if type(value) is int else value


def _checked(key: str, value: Any, annotation: Any) -> Any:
    """Check `value` against an annotation of int, float, bool or str, and convert it if needed."""
    is_union = typing.get_origin(annotation) in (UnionType, typing.Union)
    wanted = [t for t in typing.get_args(annotation) if is_union and t is not NoneType]
    wanted = wanted or [annotation]
    if type(value) in wanted or not any(t in _PLAIN for t in wanted):
        return value
    if type(value) is int and float in wanted:
        return float(value)
    if type(value) is int and str in wanted:  # a folder called 2024
        return str(value)
    if isinstance(value, list | Mapping) and not all(t in _PLAIN for t in wanted):
        return value
    kinds = " or ".join(_PLAIN[t] for t in wanted if t in _PLAIN)
    raise UserError(f"{key}: must be {kinds}, not {value!r}.")
