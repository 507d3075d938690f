"""The specification of a study in its YAML file: its arms, seeds and claims, fixed in advance."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from repro.config.schema import Count, Section, Target
from repro.studies.claims import Claim, Unit
from repro.studies.figures import Figure

Fraction = Annotated[float, Field(ge=0, le=1)]
FileName = Annotated[str, StringConstraints(pattern=r"^[\w-]+$")]


class Arm(Section):
    """One recipe or toy problem of a study. It runs once for each seed at each of its settings."""

    label: str
    overrides: list[str] = []
    toy: Target | None = None  # a function of the seed, in place of a run
    vary: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}  # setting n takes nth values
    draw: list[str] = []  # ranges to sample; the samples differ by seed, and not by arm
    trials: Count = 1  # how many settings to sample
    epochs: Count | None = None  # expected over all phases; used only to estimate the cost

    @model_validator(mode="after")
    def _check_settings(self) -> Self:
        if len({len(values) for values in self.vary.values()}) > 1:
            raise ValueError("the lists under `vary` must be equally long.")
        if self.vary and self.draw:
            raise ValueError("give `vary` or `draw`, not both.")
        if self.toy and (self.overrides or self.draw):
            raise ValueError("a toy takes its own keys and `vary`, but no `overrides` or `draw`.")
        return self


class MeasuredCell(Section):
    """A cell of a further column that shows a measure of the runs of its row's claim."""

    measure: str
    unit: Unit = "percent"


def _parse_cell(cell: Any) -> Any:
    """Check a cell's kind first, so that a mistake gets one message and not one for each kind."""
    if not isinstance(cell, str | int | float | dict | MeasuredCell):
        raise ValueError(f"should be text, a number or {{measure: NAME}}, not {cell!r}.")
    return MeasuredCell.model_validate(cell) if isinstance(cell, dict) else cell


Cell = Annotated[str | bool | int | float | MeasuredCell, BeforeValidator(_parse_cell)]


class TableRow(Section):
    """A row of a table: another method's error as the paper quotes it, or one of our claims."""

    method: str
    citation: str | None = None
    error: Fraction | None = None
    claim: str | None = None
    columns: dict[str, Cell] = {}  # further cells, by heading

    @model_validator(mode="after")
    def _check_measured_cells(self) -> Self:
        for heading, cell in self.columns.items():
            if isinstance(cell, MeasuredCell) and self.claim is None:
                raise ValueError(f"'{heading}' can show a measure only in a row with a `claim`.")
        return self


class Column(Section):
    """A column of the table that has a row for each trained arm."""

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
    """An experiment that compares arms over several seeds, to test its claims."""

    title: str
    about: str = ""  # what was chosen where the paper is silent
    seeds: Count
    first_seed: Annotated[int, Field(ge=0)] = 0
    overrides: list[str] = []
    arms: Annotated[dict[str, Arm], Field(min_length=1)]
    claims: list[Claim] = []
    table: list[TableRow] = []
    columns: list[Column] = []
    figures: dict[FileName, Figure] = {}  # by default, the learning curves
    budgets: dict[str, Variant] = {}

    def seed_range(self, count: int | None = None) -> range:
        """Return the study's seeds, or as many of them as `count` says."""
        return range(self.first_seed, self.first_seed + (count or self.seeds))

    @property
    def trained_arms(self) -> dict[str, Arm]:
        return {name: arm for name, arm in self.arms.items() if not arm.toy}

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        references = [(f"claim '{c.id}'", p) for c in self.claims for p in (c, c.other) if p]
        shown = [
            (f"figure '{name}'", p) for name, f in self.figures.items() for p in f.references()
        ]
        for owner, reference in (*references, *shown):
            if reference.arm not in self.arms:
                raise ValueError(f"{owner} names '{reference.arm}', which is not an arm.")
            points = next(iter(self.arms[reference.arm].vary.values()), [])
            if reference.at is not None and reference.at not in points:
                raise ValueError(
                    f"{owner} is `at` {reference.at:g}, which '{reference.arm}' does not have."
                )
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
