import csv
import json
import statistics
from pathlib import Path

import pytest
from helpers import TINY, blobs, claims, only_run, write_folders

from repro.data import custom
from repro.runs.store import Store

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.fixture
def mine(tiny):
    """A study of the user's own, whose paper-budget recipe is tiny."""
    claim = {"kind": "number", "text": "Ours", "arm": "a", "test_examples": 30}
    study = {
        "title": "Mine",
        "seeds": 3,
        "overrides": [argument for argument in tiny if "precision" not in argument]
        + ["trainer.max_epochs=12"],
        "arms": {"a": {"label": "A"}},
        "claims": [
            {"id": "easy", "paper": 0.5} | claim,
            {"id": "rival", "paper": 0.9} | claim | {"kind": "rival"},
        ],
    }
    Path("own/study").mkdir(parents=True)
    Path("own/study/mine.yaml").write_text(json.dumps(study))
    return "study", "mine", "--config-dir", "own"


def test_a_study_trains_only_the_missing_seeds_and_then_gives_its_verdict(repro, mine):
    assert repro(*mine, "--dry-run").out.count("not started") == 3
    assert not Path("outputs").exists()
    repro(*mine, "seeds=1")
    assert [claims()["easy"][key] for key in ("n", "interval", "verdict")] == [
        1,
        None,
        "inconclusive",
    ]

    out = repro(*mine).out
    errors = [run.result["test_error"] for run in Store("outputs").runs()]
    assert "3 runs, 2 to train" in out and "reproduced" in out
    assert claims()["easy"]["mean"] == pytest.approx(statistics.fmean(errors))
    assert {name: claims()[name]["verdict"] for name in ("easy", "rival", "table1")} == {
        "easy": "reproduced",
        "rival": "reproduced",
        "table1": "not_run",
    }
    with Path("outputs/report/tables/mine.csv").open() as file:
        assert float(next(csv.DictReader(file))["mean"]) == claims()["easy"]["mean"]
    for name in (
        "tables/mine.md",
        "tables/mine.tex",
        "figures/mine_curves.pdf",
        "figures/mine_curves.csv",
    ):
        assert Path("outputs/report", name).stat().st_size


def test_a_study_accepts_either_precision_unless_one_is_asked_for(repro, mine):
    repro(*mine, "seeds=1", "trainer.precision=bf16")
    assert "2 runs, 2 to train" in repro(*mine, "seeds=2", "trainer.precision=fp32").out
    Path(
        "outputs/runs",
        json.loads(Path("outputs/studies/mine.json").read_text())["slots"][0]["ids"][0],
        "result.json",
    ).unlink()
    out = repro(*mine, "seeds=2").out
    assert "0 to train" in out and "Runs: 1 in bf16, 1 in fp32." in out


@pytest.mark.parametrize(
    ("argument", "said"),
    [
        ("optimizer.lr=0.2", "optimizer.lr=0.2"),
        ("budget=smoke", "budget=smoke"),
        ("dataset.size=6", "data=content-"),
    ],
)
def test_a_change_makes_the_verdict_indicative_and_is_named(repro, mine, argument, said):
    assert f"Not the study's own recipe: {said}" in repro(*mine, "seeds=1", argument).out
    assert claims()["easy"]["verdict"] == "indicative"


def test_table_1_has_the_papers_rows(repro):
    out = repro("study", "table1", "budget=smoke", "seeds=2", "dataset=mnist_sample").out
    assert "quoted: Srivastava, 2013" in out and "0.94%" in out and "data=mnist_sample" in out
    assert (claims()["table1"]["paper"], claims()["table1"]["verdict"]) == (0.0094, "indicative")


def test_the_report_says_when_cifar_came_as_class_folders(repro):
    write_folders(Path("data/train"), *blobs(30, (24, 24, 3), 10))
    write_folders(Path("data/test"), *blobs(10, (24, 24, 3), 10, 1))
    known = f"dataset.complete='{custom('data').fingerprint}'"
    arguments = "seeds=1", "data_dir=data", "preprocess=unit_range", "architecture=maxout_mlp"
    out = repro("study", "table3", known, *TINY, *arguments).out
    assert "seeded, stratified" in out and "data=" not in out


def test_a_suite_goes_on_past_a_study_whose_data_is_missing(repro, mine):
    Path("own/study/both.yaml").write_text("studies: [table5, mine]")
    out = repro("study", "both", *mine[2:], "seeds=1", "data_dir=own").out
    assert "Left out because their data is missing: table5." in out
    assert (claims()["table5"]["verdict"], claims()["easy"]["n"]) == ("not_run", 1)


def test_a_dry_run_needs_no_data(repro):
    out = repro("study", "table1", "--dry-run", "trainer.precision=bf16", "dataset.mirrors=[]").out
    assert "26124203af4e  not started" in out


def test_a_long_study_says_first_what_it_costs(repro):
    out = repro("study", "table1", "--dry-run", "dataset=mnist_sample").out
    assert "on this machine: 8.3 million training images" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tabel1", "Did you mean 'table1'?"),
        ("table1 seeds=0", "seeds: must be"),
        ("table1 seed=3", "seeds=N"),
        ("table5 data_dir=none", "extra_32x32.mat"),
    ],
)
def test_a_bad_study_is_refused(repro, arguments, message):
    repro("study", *arguments.split(), fails=message)
    assert not Path("outputs").exists()


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_an_unfinished_run_keeps_its_precision(repro, mine, precision):
    repro(*mine, "seeds=1", f"trainer.precision={precision}")
    only_run().folder.forget_result()
    repro(*mine, "seeds=1")
    assert only_run().result["provenance"]["precision"] == precision
