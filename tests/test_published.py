"""outputs/published, what is generated from it, and the script that fills it."""

import re
import shutil
from pathlib import Path

import publish
import pytest
import results
from helpers import ROOT, claims
from PIL import Image

from repro import load_run
from repro.errors import UserError
from repro.runs.store import Store

STUDY = "study", "figure4", "budget=smoke", "dataset=mnist_sample", "architecture.width=8"


def test_the_generated_files_are_up_to_date():
    stale = [path for path, text in results.texts().items() if path.read_text("utf-8") != text]
    assert not stale, "run scripts/results.py"


def test_the_published_results_are_small_and_name_no_machine():
    root = results.published().root  # in which a user may have written a report, or exported a run
    files = [
        p for p in root.rglob("*.*") if root / "report" not in p.parents and p.suffix != ".pt2"
    ]
    assert 0 < sum(path.stat().st_size for path in files) < 20e6
    texts = {path: path.read_text("utf-8") for path in files if path.suffix not in (".pt", ".png")}
    assert [path for path, text in texts.items() if re.search(r"[\s=\"']/\w+/", text)] == []


def test_published_runs_stand_beside_the_users_and_never_among_them(repro, tmp_path):
    theirs, published = Store(tmp_path / "theirs"), results.published(tmp_path)
    repro(*STUDY, f"output_dir={theirs.root}")
    (run,) = theirs.runs()
    publish.publish(theirs, published, ["figure4"])
    files = [path for path in published.root.rglob("*") if path.is_file()]
    assert not any(str(tmp_path) in path.read_text("utf-8") for path in files)

    Path("docs").mkdir()
    shutil.copy(ROOT / "README.md", tmp_path)
    results.write(tmp_path)
    assert "| figure4 | only at budget=smoke |" in Path("docs/results.md").read_text("utf-8")
    assert "1 indicative" in Path("README.md").read_text("utf-8")

    repro("report")
    assert claims()["figure4"]["verdict"] == "not_run"
    assert Path("outputs/report/published/figures/figure4.png").exists()
    assert "published/index.html" in Path("outputs/report/index.html").read_text("utf-8")
    assert "not started" in repro(*STUDY, "--dry-run").out

    repro("export", run.id, fails="weights")
    publish.publish(theirs, published, [run.id[:6]])
    assert Store("outputs").find(run.id).weights.read_bytes() == run.folder.weights.read_bytes()


def test_an_unfinished_run_does_not_hide_its_published_weights(repro):
    repro(*STUDY)
    mine = Store("outputs")
    (run,) = mine.runs()
    publish.publish(mine, mine.published, [run.id])
    assert mine.find_trained(run.id[:4]).path == run.folder.path

    run.folder.weights.unlink()
    (run.folder / "result.json").unlink()
    Image.new("L", (28, 28)).save("blank.png")
    answer = repro("predict", run.id[:4], "blank.png")
    assert "blank.png" in answer.out and "this is the published one" in answer.err
    repro("export", run.id[:4])
    assert load_run(run.id[:4]).classes == list("0123456789")
    repro("predict", str(run.folder.path), "blank.png", fails="it is unfinished")


def test_a_study_published_anew_takes_its_earlier_runs_with_it(repro):
    mine, public = Store("outputs"), Store("public")
    for rate in (0.1, 0.2, 0.3):
        repro(*STUDY, f"optimizer.lr={rate}")
        (latest,) = [run.id for run in mine.runs() if run.config["optimizer"]["lr"] == rate]
        if rate == 0.1:
            publish.publish(mine, public, [named := latest])
        publish.publish(mine, public, ["figure4"])
    assert set(public.ids()) == {named, latest}


def test_a_run_on_private_data_is_not_published(repro, tiny):
    repro("train", *tiny)
    with pytest.raises(UserError, match="data that others do not have"):
        publish.publish(Store("outputs"), Store("public"), Store("outputs").ids())
    assert not Path("public").exists()


def test_published_rows_keep_every_epoch_and_the_last_reading():
    rows = [{"epoch": n, "momentum": None, "valid/error": 1 / 3} for n in range(1, 25)]
    rows = [row | {"layers/y/dead": 0.5} for row in rows[:-1]] + rows[-1:]
    smaller = publish.smaller(rows)
    assert [row["epoch"] for row in smaller if "layers/y/dead" in row] == [1, 11, 21, 23]
    assert smaller[-1] == {"epoch": 24, "momentum": None, "valid/error": 0.333333}
    assert len(smaller) == 24
