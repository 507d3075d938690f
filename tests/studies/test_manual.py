"""docs/studies.md is enough to write a study from, and slips in one are named."""

import re
import typing

import pytest
import yaml
from api.examples import blocks_under
from helpers import ROOT
from pydantic import BaseModel

from repro.compose.composer import Composer
from repro.compose.study_files import load_studies
from repro.errors import UserError
from repro.studies.checks import check_study
from repro.studies.spec import Study, Suite

HEADINGS = {
    "Study": "The file",
    "Arm": "An arm",
    "Claim": "A claim",
    "MetricReference": "`other`",
    "TableRow": "A row of `table`",
    "MeasuredCell": "A measured cell",
    "Column": "An entry of `columns`",
    "Figure": "A figure",
    "Axis": "An axis",
    "Lines": "A `lines` panel",
    "Line": "A line",
    "Points": "A paper's curve",
    "Dots": "A `dots` panel",
    "Dot": "A row of dots",
    "Picture": "A picture panel",
    "Variant": "A budget",
    "Suite": "A suite",
}


def parts(annotation):
    yield annotation
    for argument in typing.get_args(annotation):
        yield from parts(argument)


def schemas():
    found = [Study, Suite]
    for model in found:  # the list grows
        for part in (p for field in model.model_fields.values() for p in parts(field.annotation)):
            is_section = typing.get_origin(part) is None and isinstance(part, type)
            if is_section and issubclass(part, BaseModel) and part not in found:
                found.append(part)
    return [model for model in found if model.__name__ != "Target"]


@pytest.mark.parametrize("model", schemas(), ids=lambda model: model.__name__)
def test_the_manual_has_every_key_and_every_choice_and_marks_the_required(model):
    text = (ROOT / "docs/studies.md").read_text("utf-8")
    section = text.split(f"\n### {HEADINGS[model.__name__]}\n")[1].split("\n#")[0]
    documented = {
        key: (bool(star), meaning)
        for keys, meaning in re.findall(r"^\| (`.*?) \| (.*) \|$", section, re.MULTILINE)
        for key, star in re.findall(r"`(\w+)`(\*?)", keys)
    }
    assert documented.keys() == model.model_fields.keys()
    for key, field in model.model_fields.items():
        is_required, meaning = documented[key]
        assert is_required == field.is_required(), key
        choices = [part for part in parts(field.annotation) if isinstance(part, str)]
        assert [choice for choice in choices if f"`{choice}`" not in meaning] == []


def example():
    return yaml.safe_load(blocks_under("studies", "Write a study")[0])


def test_neither_the_example_nor_a_shipped_study_has_a_slip():
    studies = load_studies(Composer()) | {"example": Study.parse(example())}
    assert [w for name, study in studies.items() for w in check_study(name, study)] == []


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda s: s["arms"]["two"].update(trials=3), "arms.two.trials has no effect"),
        (lambda s: s["claims"][1].update(id="pieces_used"), "2 claims have the id"),
        (lambda s: s["columns"][0].pop("measure"), "needs either"),
        (lambda s: s["columns"].append({"label": "P", "paper": {"too": 1}}), "names 'too'"),
        (lambda s: s["figures"]["pieces"]["panels"][0]["y"].pop("measure"), "needs a `measure`"),
    ],
)
def test_a_key_without_effect_gets_a_warning(slip, message):
    slip(study := example())
    (warning,) = check_study("mine", Study.parse(study))
    assert message in warning


def test_a_papers_curve_needs_a_y_for_each_x():
    study = example()
    line = {"arm": "two", "paper": {"x": [1, 2], "y": [0.1]}}
    study["figures"]["pieces"]["panels"][0]["lines"] = [line]
    with pytest.raises(UserError, match="2 values of x and 1 of y"):
        check_study("mine", Study.parse(study))
