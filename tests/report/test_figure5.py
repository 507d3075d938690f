"""Figure 5 draws the authors' curves under ours."""

import csv

import pytest
import results

from repro.compose.composer import Composer
from repro.compose.study_files import load_study
from repro.report.figures import INDICATIVE, draw
from repro.report.verdicts import Findings
from repro.studies.plan import saved_plans


def test_the_authors_curves_agree_with_the_studys_other_numbers():
    study = load_study(Composer(), "figure5")
    lines = study.figures["figure5"].panels[0].lines
    assert [len(line.paper.x) for line in lines] == [len(line.paper.y) for line in lines]
    best = {line.arm: min(line.paper.y) for line in lines if line.label.startswith("Validation")}
    assert best in [column.paper for column in study.columns]


def test_the_authors_four_curves_are_drawn(repro, tmp_path):
    published = results.published(tmp_path)
    small = "dataset=mnist_sample", "preprocess=unit_range", "architecture.width=2"
    repro("study", "figure5", "budget=smoke", *small, f"output_dir={published.root}")
    with (published.root / "report/figures/figure5.csv").open() as file:
        theirs = [row for row in csv.DictReader(file) if row["series"].endswith("(paper)")]
    assert len({row["series"] for row in theirs}) == 4
    validation = [row for row in theirs if row["series"].startswith("Validation")]
    best = min(validation, key=lambda row: float(row["y"]))
    assert (float(best["x"]), float(best["y"])) == pytest.approx((231 * 40_000, 0.1314))


def test_the_picture_says_when_the_recipe_was_changed():
    store = results.published()
    plan = saved_plans(store)["figure5"]
    for changes, title in ([], ""), (["trainer.max_epochs=5"], INDICATIVE):
        findings = Findings.of(plan.model_copy(update={"changes": changes}), store)
        assert draw("figure5", findings, store).figure.get_suptitle() == title
