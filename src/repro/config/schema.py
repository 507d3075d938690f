"""The base of every typed section of a config, and its error messages."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from repro.errors import UserError, suggest

Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Probability = Annotated[float, Field(ge=0, lt=1)]


def check_file_name(name: str) -> str:
    """Refuse a name that, as part of a path, could lead out of the folder that it is put in."""
    is_plain = Path(name).name == name and not re.search(r"[\\\x00-\x1f\x7f-\x9f]", name)
    if not is_plain or name in ("", "..") or len(name) > 200:
        raise ValueError(f"should be a plain file name with no folder, not {name[:200]!r}.")
    return name


PlainName = Annotated[str, AfterValidator(check_file_name)]


class Section(BaseModel):
    """A frozen section of a config. It refuses unknown keys and wrong types."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any], key: str = "") -> Self:
        """Validate `values`, or raise UserError. `key` is their dotted key in the whole config."""
        for name, value in flatten(values, key).items():  # even a target's untyped arguments
            if isinstance(value, float) and not math.isfinite(value):
                raise UserError(f"{name}: should be a finite number, not {value}.")
        try:
            return cls.model_validate(normalise(values))
        except ValidationError as error:
            raise UserError("\n".join(_explain(key, e) for e in error.errors())) from error

    def dump(self, **options: Any) -> dict[str, Any]:
        return normalise(self.model_dump(by_alias=True, **options))

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        if isinstance(values, dict) and cls.model_config["extra"] == "forbid":
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for name in values:
                if name not in known:
                    raise _UnknownKey(str(name), suggest(str(name), known))
        return values


class Target(Section):
    """A section that names a class or function. Any undeclared key is an argument for it."""

    model_config = ConfigDict(extra="allow")

    target: str = Field(alias="_target_")

    def spec(self) -> dict[str, Any]:
        return {"_target_": self.target, **(self.model_extra or {})}


def is_number(value: Any) -> bool:
    return type(value) in (int, float)  # and not bool


def normalise(value: Any) -> Any:
    """Leave nulls out and write 1.0 as 1, so that equal settings look equal."""
    if isinstance(value, Mapping):
        return {key: normalise(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [normalise(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def flatten(value: Any, key: str = "") -> dict[str, Any]:
    """Flatten nested values into a dict, with the dotted keys that overrides use."""
    if isinstance(value, Mapping):
        children = list(value.items())
    elif isinstance(value, list) and any(isinstance(item, Mapping) for item in value):
        children = list(enumerate(value))
    else:
        return {key: value}
    leaves: dict[str, Any] = {}
    for name, child in children:
        leaves |= flatten(child, f"{key}.{name}" if key else str(name))
    return leaves


class _UnknownKey(ValueError):
    pass


def _explain(prefix: str, error: Any) -> str:
    """Turn one of pydantic's errors into a line that starts with the key."""
    path = [prefix, *map(str, error["loc"])]
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, _UnknownKey):
        path.append(cause.args[0])
        text = f"there is no such key. {cause.args[1]}"
    elif cause is not None:
        text = str(cause)
    elif error["type"] == "missing":
        text = "has no value. Give it one."
    else:
        text = f"{error['msg'].removeprefix('Input ')}, not {error['input']!r}."
    return f"{'.'.join(filter(None, path))}: {text}".removeprefix(": ")
