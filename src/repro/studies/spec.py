"""A study as its YAML file gives it: the arms, the seeds and the claims, fixed beforehand."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from repro.runs.schema import Count, Section

Fraction = Annotated[float, Field(ge=0, le=1)]


class Arm(Section):
    """One recipe, trained once for each seed."""

    label: str
    overrides: list[str] = []
    epochs: Count | None = None  # expected, over all phases; only the estimate of cost uses it


class Claim(Section):
    """`number`: ours is within the tolerance of the paper's. `rival`: ours is under a rival's."""

    id: str
    kind: Literal["number", "rival"]
    text: str
    arm: str
    paper: Fraction
    test_examples: Count | None = None  # decides a number's tolerance

    @model_validator(mode="after")
    def _have_a_tolerance(self) -> Self:
        if self.kind == "number" and self.test_examples is None:
            raise ValueError("a number needs `test_examples`, from which its tolerance follows.")
        return self


class TableRow(Section):
    """Another method's error as the paper quotes it, or else one of the study's claims."""

    method: str
    citation: str | None = None
    error: Fraction | None = None
    claim: str | None = None


class Variant(Section):
    """What a study changes at a smaller budget."""

    note: str
    overrides: list[str] = []
    arms: dict[str, list[str]] = {}  # further overrides for single arms
    seeds: Count | None = None


class Study(Section):
    title: str
    seeds: Count
    overrides: list[str] = []
    arms: Annotated[dict[str, Arm], Field(min_length=1)]
    claims: list[Claim] = []
    table: list[TableRow] = []
    budgets: dict[str, Variant] = {}

    @model_validator(mode="after")
    def _refer_to_what_exists(self) -> Self:
        for claim in self.claims:
            if claim.arm not in self.arms:
                raise ValueError(f"claim '{claim.id}' names '{claim.arm}', which is not an arm.")
        for row in self.table:
            if row.error is None and row.claim not in [claim.id for claim in self.claims]:
                raise ValueError(f"row '{row.method}' needs an `error`, or the id of a `claim`.")
        return self
