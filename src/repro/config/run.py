"""The typed config of one run. Its values live in conf/, and docs/config.md explains each key."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from repro.config.architecture import Architecture
from repro.config.schema import (
    Count,
    NonNegative,
    Positive,
    Probability,
    Section,
    Target,
    is_number,
)

# YAML and Hydra read a folder or tag called 2024 as a number.
Text = Annotated[str, BeforeValidator(lambda v: str(v) if is_number(v) else v)]


_UNITS = {"d": 86400, "h": 3600, "m": 60, "min": 60, "s": 1}
_SPAN = r"(\d+(?:\.\d+)?) ?(d|h|min|m|s) ?"


def _seconds(duration: str) -> float:
    return sum(float(n) * _UNITS[unit] for n, unit in re.findall(_SPAN, duration.lower()))


def _check_duration(value: Any) -> Any:
    if not (re.fullmatch(f"({_SPAN})+", str(value).lower()) and _seconds(value)):
        raise ValueError(f"should be a time with its unit, such as 90s, 9m or 1h30m, not {value}.")
    return value


Duration = Annotated[str, BeforeValidator(_check_duration)]


class Split(Section):
    """The validation split, which holds out `valid` of every `of` training examples."""

    valid: Count
    of: Count
    per_class: Annotated[list[Count], Field(min_length=2, max_length=2)] | None = None

    @model_validator(mode="after")
    def _check_valid_is_smaller(self) -> Self:
        if self.valid >= self.of:
            raise ValueError("`valid` must be less than `of`, to leave examples to train on.")
        return self


class Preprocess(Section):
    steps: list[Target] = []


class Optimizer(Target):
    lr: Positive
    l2: NonNegative = 0  # weight decay
    ramp: dict[str, Any] | None = None  # the momentum's schedule

    def spec(self) -> dict[str, Any]:
        return super().spec() | {"lr": self.lr}


class Protocol(Section):
    """How the validation set is used: for early stopping, and perhaps a second phase after it."""

    kind: Literal["holdout", "continue", "retrain", "finetune", "full"]
    patience: Count | None = None  # epochs without improvement before early stopping
    epochs: Count | None = None  # the length of `full`; the limit of `continue` and `retrain`
    until: Literal["loss", "dropout_loss", "same_epochs"] | None = None
    decay: bool | None = None
    lr_factor: Positive | None = None
    momentum: Probability | None = None

    @model_validator(mode="after")
    def _check_keys_of_kind(self) -> Self:
        needed = {
            "holdout": {"patience"},
            "continue": {"patience", "epochs", "until", "decay"},
            "retrain": {"patience", "epochs", "until"},
            "finetune": {"patience", "lr_factor", "momentum"},
            "full": {"epochs"},
        }[self.kind]
        if wrong := needed ^ (self.model_fields_set - {"kind"}):
            raise ValueError(
                f"'{self.kind}' takes exactly the keys {', '.join(sorted(needed))}. "
                f"Check protocol.{min(wrong)}."
            )
        return self


class TrainerConfig(Section):
    batch_size: Count
    max_epochs: Count | None = None
    max_examples: Count | None = None
    max_time: Duration | None = None
    clip_norm: Positive | None = None
    # The decay of the weights' moving average. At 0 the average is the weights, so there is none.
    ema: Annotated[Probability, AfterValidator(lambda decay: decay or None)] | None = None
    precision: Literal["auto", "fp32", "bf16"]
    device: str
    threads: Count | None = None
    fast: bool
    score_test: bool
    checkpoint_seconds: NonNegative

    @property
    def max_seconds(self) -> float | None:
        return _seconds(self.max_time) if self.max_time else None


class Wandb(Section):
    mode: Literal["auto", "online", "offline", "disabled"]
    project: Text
    entity: Text | None = None
    group: Text | None = None
    job_type: Text | None = None
    tags: list[Text] = []


class Origin(Section):
    """Records how a config was composed, and which data and code it used. The program fills it."""

    presets: dict[str, str] = {}  # the option chosen in each group
    overrides: list[str] = []  # as typed
    data: str | None = None  # the official set's name, or else a fingerprint of the content
    config_dir: str | None = None  # the user's config folder, where their modules may lie
    sources: dict[str, str] = {}  # a hash of the source of each `_target_` of the user's own


class RunConfig(Section):
    seed: Annotated[int, Field(ge=0)]
    name: Text | None = None
    data_dir: Text | None = None
    output_dir: Text
    force: bool = False
    dataset: Target
    split: Split
    preprocess: Preprocess
    augment: Target | None = None
    architecture: Architecture
    init: Target
    loss: Target | None = None  # None is the plain cross-entropy
    optimizer: Optimizer
    schedule: Target
    protocol: Protocol
    trainer: TrainerConfig
    probes: dict[str, Target] = {}
    wandb: Wandb
    origin: Origin = Origin()

    @field_validator("loss", mode="before")
    @classmethod
    def _leave_out_default_loss(cls, loss: Any) -> Any:
        """Give the plain cross-entropy one form, and so one run id, however it was asked for."""
        loss = _without_zero(loss, "label_smoothing")
        return None if loss == {"_target_": "repro.nn.losses.CrossEntropy"} else loss

    @field_validator("schedule", mode="before")
    @classmethod
    def _leave_out_no_warmup(cls, schedule: Any) -> Any:
        """Drop a warm-up of 0 updates, except from a cosine schedule, whose run ids include it."""
        is_cosine = isinstance(schedule, dict) and str(schedule.get("_target_")).endswith("Cosine")
        return schedule if is_cosine else _without_zero(schedule, "warmup")

    def replace(self, section: str, **values: Any) -> Self:
        """Return a copy with some keys of one section changed."""
        return self.model_copy(update={section: getattr(self, section).model_copy(update=values)})


def _without_zero(spec: Any, key: str) -> Any:
    """Leave `key` out if it is 0 and the `_target_` is this package's, whose default that is."""
    is_ours = isinstance(spec, dict) and str(spec.get("_target_")).startswith("repro.")
    if is_ours and is_number(spec.get(key)) and spec[key] == 0:
        return {name: value for name, value in spec.items() if name != key}
    return spec


def run_name(config: dict[str, Any]) -> str:
    """Return a readable name for a dumped config. Unlike the id, it need not be unique."""
    presets = config.get("origin", {}).get("presets", {})
    parts = f"{presets.get('dataset', 'data')}-{presets.get('architecture', 'net')}"
    return str(config.get("name") or f"{presets.get('experiment', parts)}-seed{config['seed']}")
