"""Figure 5 draws the authors' curves under ours."""

import csv
from pathlib import Path

import pytest
import results
from PIL import Image

from repro.compose.composer import Composer
from repro.compose.study_files import load_study
from repro.runs.store import Store
from repro.studies.plan import saved_plans


def test_the_authors_curves_agree_with_the_studys_other_numbers():
    study = load_study(Composer(), "figure5")
    lines = study.figures["figure5"].panels[0].lines
    assert [len(line.paper.x) for line in lines] == [len(line.paper.y) for line in lines]
    best = {line.arm: min(line.paper.y) for line in lines if line.label.startswith("Validation")}
    assert best in [column.paper for column in study.columns]


def test_the_curves_are_drawn_and_only_the_studys_own_recipe_gets_a_picture(repro, tmp_path):
    published = results.published(tmp_path)
    small = "dataset=mnist_sample", "preprocess=unit_range", "architecture.width=2"
    repro("study", "figure5", "budget=smoke", *small, f"output_dir={published.root}")
    with (published.root / "report/figures/figure5.csv").open() as file:
        theirs = [row for row in csv.DictReader(file) if row["series"].endswith("(paper)")]
    assert len({row["series"] for row in theirs}) == 4
    validation = [row for row in theirs if row["series"].startswith("Validation")]
    best = min(validation, key=lambda row: float(row["y"]))
    assert (float(best["x"]), float(best["y"])) == pytest.approx((231 * 40_000, 0.1314))

    results.write_picture(tmp_path)
    assert not Path("docs/figure5.png").exists()
    plan = saved_plans(Store(published.root))["figure5"]
    plan.model_copy(update={"changes": []}).save(published)
    results.write_picture(tmp_path)
    with Image.open("docs/figure5.png") as picture:
        assert picture.width > picture.height > 400
