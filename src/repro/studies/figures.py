"""A study's figures as its YAML gives them. report/panels.py draws them."""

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
    x: list[float] = []  # none for a level line
    y: list[float]
    x_scale: Positive = 1  # multiplies each x, such as the examples in one of the paper's epochs


class Line(Section):
    """The mean over seeds, in a band from the lowest to the highest."""

    arm: str
    x: str | None = None  # in place of the axis's measure
    y: str | None = None  # the same; `NAME/*` gives a line for each measure under NAME
    at: float | None = None
    label: str | None = None  # in place of the arm's; empty for none
    style: Literal["solid", "dashed", "dotted"] = "solid"
    colour: Annotated[int, Field(ge=0)] | Literal["grey"] | None = None  # in place of the arm's
    seeds: Literal["all", "first", "best"] = "all"  # best on validation data
    lowest_so_far: bool = False
    paper: Points | None = None


class Lines(Section):
    kind: Literal["lines"]
    title: str = ""
    x: Axis
    y: Axis
    lines: list[Line] = []  # none gives one for each arm that is trained


class Dot(MetricReference):
    label: str
    paper: float | None = None


class Dots(Section):
    """Each seed's value and their mean, for a few named things."""

    kind: Literal["dots"]
    title: str = ""
    x: Axis
    dots: Annotated[list[Dot], Field(min_length=1)]


class Picture(Section):
    """One seed's `tiles` of filters; or its `plane`, with any points and paths on it."""

    kind: Literal["tiles", "plane"]
    title: str = ""
    arm: str
    measure: str = "field"
    at: float | None = None
    seed: Annotated[int, Field(ge=0)] = 0


Panel = Annotated[Lines | Dots | Picture, Field(discriminator="kind")]


class Figure(Section):
    caption: str
    columns: Count | None = None
    panels: Annotated[list[Panel], Field(min_length=1)]

    def picks(self) -> list[Line | Dot | Picture]:
        picks: list[Line | Dot | Picture] = []
        for p in self.panels:
            picks += p.lines if isinstance(p, Lines) else p.dots if isinstance(p, Dots) else [p]
        return picks
