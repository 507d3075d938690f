"""What a study claims, and which of its results a claim, a column or a line is about."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from repro.config.schema import Count, Section

Unit = Literal["percent", "number"]
Ends = Annotated[list[float | None], Field(min_length=2, max_length=2)]


class MetricReference(Section):
    """One value for each seed of an arm. Of an arm with several points, the best on validation."""

    arm: str
    measure: str = "test_error"
    at: float | None = None  # or else this point, by the first value that the arm varies
    share_under: float | None = None  # or else the share of its points that come under this


class Claim(MetricReference):
    """`number`: within the tolerance of the paper's. `rival`: under a number that it quotes.

    `less`: under `other`. `band`: inside the band, after division by `other` if there is one.
    """

    id: str
    kind: Literal["number", "rival", "less", "band"]
    text: str
    paper: float | None = None  # for `less`, the paper's difference
    test_examples: Count | None = None  # decides a number's tolerance
    other: MetricReference | None = None  # its measure is the claim's, unless given
    band: Literal["share", "ratio", "equal"] | Ends | None = None
    unit: Unit = "percent"

    @model_validator(mode="after")
    def _have_what_its_kind_needs(self) -> Self:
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
        if self.band == [None, None]:
            raise ValueError("a band needs at least one end.")
        return self

    @model_validator(mode="before")
    @classmethod
    def _lend_the_measure(cls, values: object) -> object:
        if isinstance(values, dict) and isinstance(other := values.get("other"), dict):
            return values | {"other": {"measure": values.get("measure", "test_error")} | other}
        return values
