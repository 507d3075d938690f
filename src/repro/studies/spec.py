"""A study as its YAML file gives it: the arms, the seeds and the claims, fixed beforehand."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from repro.config.schema import Count, Section, Target
from repro.studies.claims import Claim, Unit
from repro.studies.figures import Figure

Fraction = Annotated[float, Field(ge=0, le=1)]
FileName = Annotated[str, StringConstraints(pattern=r"^[\w-]+$")]


class Arm(Section):
    """One recipe or toy problem, at one or more points, once for each seed."""

    label: str
    overrides: list[str] = []
    toy: Target | None = None  # a function of the seed, in place of a run
    vary: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}  # point n has each nth value
    draw: list[str] = []  # ranges as in a search; all arms draw alike, and each seed anew
    trials: Count = 1  # points to draw
    epochs: Count | None = None  # expected, over all phases; only the estimate of cost uses it

    @model_validator(mode="after")
    def _have_one_number_of_points(self) -> Self:
        if len({len(values) for values in self.vary.values()}) > 1:
            raise ValueError("the lists under `vary` must be equally long.")
        if self.vary and self.draw:
            raise ValueError("give `vary` or `draw`, not both.")
        if self.toy and (self.overrides or self.draw):
            raise ValueError("a toy takes its own keys and `vary`, but no `overrides` or `draw`.")
        return self


class TableRow(Section):
    """Another method's error as the paper quotes it, or else one of the study's claims."""

    method: str
    citation: str | None = None
    error: Fraction | None = None
    claim: str | None = None


class Column(Section):
    """Of the table that has a row for each arm that is trained."""

    label: str
    measure: str | None = None
    paper: dict[str, float] = {}  # by arm, in place of a measure
    seeds: Literal["all", "best"] = "all"  # the mean and its interval, or the best on validation
    unit: Unit = "percent"


class Variant(Section):
    """What a study changes at a smaller budget."""

    note: str = ""
    overrides: list[str] = []
    arms: dict[str, list[str]] = {}  # further overrides for single arms
    seeds: Count | None = None


class Study(Section):
    title: str
    about: str = ""  # what was chosen where the paper is silent
    seeds: Count
    overrides: list[str] = []
    arms: Annotated[dict[str, Arm], Field(min_length=1)]
    claims: list[Claim] = []
    table: list[TableRow] = []
    columns: list[Column] = []
    figures: dict[FileName, Figure] = {}  # none gives the learning curves
    budgets: dict[str, Variant] = {}

    @property
    def trained_arms(self) -> dict[str, Arm]:
        return {name: arm for name, arm in self.arms.items() if not arm.toy}

    @model_validator(mode="after")
    def _refer_to_what_exists(self) -> Self:
        picks = [(f"claim '{c.id}'", p) for c in self.claims for p in (c, c.other) if p]
        shown = [(f"figure '{name}'", p) for name, f in self.figures.items() for p in f.picks()]
        for owner, pick in (*picks, *shown):
            if pick.arm not in self.arms:
                raise ValueError(f"{owner} names '{pick.arm}', which is not an arm.")
            points = next(iter(self.arms[pick.arm].vary.values()), [])
            if pick.at is not None and pick.at not in points:
                raise ValueError(f"{owner} is `at` {pick.at:g}, which '{pick.arm}' does not have.")
        for name in (name for variant in self.budgets.values() for name in variant.arms):
            if name not in self.arms:
                raise ValueError(f"a budget names '{name}', which is not an arm.")
        for row in self.table:
            if row.error is None and row.claim not in [claim.id for claim in self.claims]:
                raise ValueError(f"row '{row.method}' needs an `error`, or the id of a `claim`.")
        return self


class Suite(Section):
    """Studies that are run together, so that a run they share is trained once."""

    studies: Annotated[list[str], Field(min_length=1)]
