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
    study = {"title": "T", "seeds": 1, "arms": {"a": {"label": "A"}}}
    Path("own/study").mkdir(parents=True)
    Path("own/study/s.yaml").write_text(
        json.dumps(study | {"overrides": ["experiment=cifar10", known]})
    )
    out = repro("study", "s", "--config-dir", "own", *TINY, *arguments).out
    assert "seeded, stratified" in out and "data=" not in out
    # An override cannot declare these pictures to be the study's data.
    out = repro("study", "table3", known, *TINY, *arguments).out
    assert "seeded, stratified" not in out and "data=content-" in out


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


def test_a_study_can_start_from_another_seed(repro, mine):
    picture = {"kind": "tiles", "arm": "a", "measure": "filters/tiles"}
    edit_study(first_seed=7, seeds=2, figures={"filters": {"caption": "C", "panels": [picture]}})
    repro(*mine, "seeds=1", "probes=[filters]")
    assert only_run().config["seed"] == 7 and claims()["rival"]["verdict"] == "inconclusive"
    assert Path("outputs/report/figures/filters.png").is_file()
    repro(*mine, "probes=[filters]")
    assert sorted(run.config["seed"] for run in Store("outputs").runs()) == [7, 8]
    assert claims()["rival"]["n"] == 2
    edit_study(figures={"filters": {"caption": "C", "panels": [picture | {"seed": 0}]}})
    assert "shows seed 0, which is below `first_seed`" in repro(*mine, "--dry-run").err


def test_a_change_on_any_seed_counts(repro, mine):
    assert "optimizer.l2=1" in repro(*mine, "seeds=2", "optimizer.l2=${seed}").out
    assert claims()["easy"]["verdict"] == "indicative"


def test_other_data_cannot_pass_as_official(repro, mine, tiny):
    recipe = [argument for argument in tiny if not argument.startswith("dataset")]
    edit_study(overrides=[*recipe, "trainer.max_epochs=1"], seeds=1)
    fingerprint = custom(tiny[1].partition("=")[2]).fingerprint
    posing = [*tiny[:2], "dataset.name=mnist_sample", f"+dataset.official='{fingerprint}'"]
    for arguments in (posing, []):  # the second finds the run that the first stored under its id
        assert f"own recipe: data=content-{fingerprint}." in repro(*mine, *arguments).out


def edit_study(**changes):
    path = Path("own/study/mine.yaml")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_wrong_size_of_test_set_is_named(repro, mine):
    assert "test_examples" not in repro(*mine, "--dry-run").err
    claim = {"id": "c", "kind": "number", "text": "t", "arm": "a", "paper": 0.1}
    edit_study(claims=[claim | {"test_examples": 10000}])
    assert "test_examples: 10000, but its runs are tested on 30." in repro(*mine, "--dry-run").err


@pytest.mark.parametrize(
    ("rates", "at", "is_named"),
    [([1e-7, 0.1], None, True), ([1e-7, 0.1], 0.1, False), ([1e-7, 0.1, 1e6], None, False)],
)
def test_a_best_value_at_the_edge_of_the_grid_is_named(repro, mine, rates, at, is_named):
    claim = {"id": "c", "kind": "rival", "text": "t", "arm": "a", "paper": 0.1, "at": at}
    edit_study(seeds=1, arms={"a": {"label": "A", "vary": {"optimizer.lr": rates}}}, claims=[claim])
    err = repro(*mine).err
    assert ("edge" in err) == ("best optimizer.lr, 0.1, lies at the upper edge" in err) == is_named


@pytest.mark.parametrize("text", ["title: [", "title: T\nseeds: x", "title: T\ntitle: U", "- a"])
def test_a_broken_study_blocks_only_itself(repro, mine, text):
    Path("own/study/bad.yaml").write_text(text)
    (warning,) = repro(*mine, "--dry-run").err.splitlines()
    assert warning.startswith("Warning: The study bad is left out.")
    assert "Warning" not in repro("study", "bad", *mine[2:], fails="bad.yaml").err


@pytest.mark.parametrize("name", ["../../../notes", "{cwd}/notes", "..\\notes", "a\0", ""])
def test_a_record_cannot_name_a_file_outside_the_report(repro, name):
    Path("outputs/studies").mkdir(parents=True)
    study = {"title": "T", "seeds": 1, "arms": {"a": {"label": "A"}}}
    record = {"format": 1, "name": name.format(cwd=Path.cwd()), "study": study}
    Path("outputs/studies/theirs.json").write_text(json.dumps(record))
    assert "should be a plain file name" in repro("report").err
    assert [path.name for path in Path().iterdir()] == ["outputs"]


def test_control_characters_reach_neither_the_terminal_nor_the_tables(repro, mine):
    claim = {"id": "c", "kind": "rival", "text": "t\x1b[2J", "arm": "a", "paper": 0.1}
    edit_study(title="T\x1b[31m", about="one\ntwo\x1b", seeds=1, claims=[claim])
    texts = [repro(*mine).out]
    assert "one\ntwo" in texts[0]
    texts += [path.read_text() for path in Path("outputs/report/tables").glob("mine.*")]
    assert len(texts) == 4
    assert all("x1b" in text and "\x1b" not in text for text in texts)
