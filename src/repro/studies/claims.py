"""A study's claims, and the references to its metrics that claims and figures use."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from repro.config.schema import Count, Section

Unit = Literal["percent", "number"]
Source = Literal["paper", "illustration", "technique", "ours"]
Ends = Annotated[list[float | None], Field(min_length=2, max_length=2)]

MEASURE_NAMES = {"valid_error": "validation error", "train_error": "training error"}


class MetricReference(Section):
    """Names a metric of one arm, which has one value for each seed.

    If an arm tries several settings, the one with the lowest validation error is used, for each
    seed. To use a fixed setting, name it with `at`.
    """

    arm: str
    measure: str = "test_error"
    at: float | None = None  # a value of the first key that the arm varies
    share_under: float | None = None  # use the share of settings whose metric is under this

    @property
    def metric_name(self) -> str:
        """The metric in words, such as "validation error"."""
        name = MEASURE_NAMES.get(self.measure) or re.sub(r"[_/]", " ", self.measure)
        if self.share_under is None:
            return name
        return f"share of settings with {name} under {self.share_under:g}"


class Claim(MetricReference):
    """A statement about a metric, which the report judges. There are four kinds.

    A `number` claim holds if our error is at most the paper's plus a tolerance, and a `rival` claim
    if it is under another method's error that the paper quotes. A `less` claim holds if the metric
    is under `other`. A `band` claim holds if the metric is inside the band, after division by
    `other` if that is given.
    """

    id: str
    kind: Literal["number", "rival", "less", "band"]
    text: str
    paper: float | None = None  # for `less`, the paper's difference
    test_examples: Count | None = None  # sets the tolerance of a `number` claim
    other: MetricReference | None = None  # its `measure` defaults to the claim's
    band: Literal["share", "ratio", "equal"] | Ends | None = None
    unit: Unit = "percent"
    source: Source | None = None  # whose claim it is; see `origin` for the default
    quantity: str | None = None  # what its value is called; by default, after the measure
    rival: str | None = None  # the method whose number `paper` is, if the paper only quotes it

    @property
    def origin(self) -> Source:
        """The source. By default a claim is the paper's just when it gives the paper's value."""
        return self.source or ("ours" if self.paper is None else "paper")

    @property
    def is_about_a_number(self) -> bool:
        """Whether it says that our value is near `paper`, and not only which way things go."""
        return self.kind == "number" or (self.kind == "band" and self.band in ("share", "ratio"))

    def described_as(self, current: "Claim | None") -> Self:
        """Fill in the descriptions that a stored claim lacks, if `current` tests the same thing."""
        keys = {"source", "quantity", "rival"}
        wording = keys | {"text"}
        if current is None or current.dump(exclude=wording) != self.dump(exclude=wording):
            return self
        return self.model_copy(update=current.dump(include=keys) | self.dump(include=keys))

    @model_validator(mode="after")
    def _check_required_keys(self) -> Self:
        needed = {
            "number": ["paper", "test_examples"],
            "rival": ["paper"],
            "less": ["other"],
            "band": ["band", *(["paper"] if self.band in ("share", "ratio") else [])],
        }[self.kind]
        if lacking := [key for key in needed if getattr(self, key) is None]:
            raise ValueError(f"this '{self.kind}' claim needs `{lacking[0]}`.")
        if self.kind in ("number", "rival") and not 0 <= (self.paper or 0) <= 1:
            raise ValueError("`paper` is an error, and must be a fraction from 0 to 1.")
        if self.rival is not None and self.kind not in ("number", "rival"):
            raise ValueError("`rival` goes only with a 'number' or a 'rival' claim.")
        if self.band == [None, None]:
            raise ValueError("a band needs at least one end.")
        return self

    @model_validator(mode="before")
    @classmethod
    def _default_other_measure(cls, values: object) -> object:
        if isinstance(values, dict) and isinstance(other := values.get("other"), dict):
            return values | {"other": {"measure": values.get("measure", "test_error")} | other}
        return values
