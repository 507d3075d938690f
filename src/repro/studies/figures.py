"""The specification of a study's figures in its YAML file. The report package draws them."""

from typing import Annotated, Literal

from pydantic import Field

from repro.config.schema import Count, Positive, Section
from repro.studies.claims import Ends, MetricReference


class Axis(Section):
    label: str
    measure: str | None = None
    percent: bool = False
    log: bool = False
    limits: Ends | None = None


class Points(Section):
    """Values read from one of the paper's figures."""

    x: list[float] = []  # leave empty for a horizontal line
    y: list[float]
    x_scale: Positive = 1  # multiplies each x, such as the examples in one of the paper's epochs


class Line(Section):
    """One arm's curve: the mean over seeds, in a band from the lowest seed to the highest."""

    arm: str
    x: str | None = None  # overrides the axis's measure
    y: str | None = None  # likewise; `NAME/*` gives a line for each measure under NAME
    at: float | None = None
    label: str | None = None  # overrides the arm's label; an empty one is left out of the legend
    style: Literal["solid", "dashed", "dotted"] = "solid"
    colour: Annotated[int, Field(ge=0)] | Literal["grey"] | None = None  # overrides the arm's
    seeds: Literal["all", "first", "best"] = "all"  # "best" has the lowest validation error
    lowest_so_far: bool = False
    paper: Points | None = None


class Lines(Section):
    kind: Literal["lines"]
    title: str = ""
    x: Axis
    y: Axis
    lines: list[Line] = []  # by default, one for each arm that is trained


class Dot(MetricReference):
    label: str
    paper: float | None = None


class Dots(Section):
    """A panel that shows each seed's value and their mean, for a few metrics."""

    kind: Literal["dots"]
    title: str = ""
    x: Axis
    dots: Annotated[list[Dot], Field(min_length=1)]


class Picture(Section):
    """A panel that shows one seed's filters (`tiles`) or its function on the plane (`plane`)."""

    kind: Literal["tiles", "plane"]
    title: str = ""
    arm: str
    measure: str = "field"
    at: float | None = None
    seed: Annotated[int, Field(ge=0)] | None = None  # by default, the study's first


Panel = Annotated[Lines | Dots | Picture, Field(discriminator="kind")]


class Figure(Section):
    caption: str
    columns: Count | None = None
    panels: Annotated[list[Panel], Field(min_length=1)]

    def references(self) -> list[Line | Dot | Picture]:
        """List everything in the panels that names an arm."""
        references: list[Line | Dot | Picture] = []
        for p in self.panels:
            references += (
                p.lines if isinstance(p, Lines) else p.dots if isinstance(p, Dots) else [p]
            )
        return references
