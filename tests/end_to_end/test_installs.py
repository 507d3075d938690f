"""The product as it is installed and as `make` runs it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from digit_photos import write_photo
from helpers import ROOT, only_run

from repro.data import mnist_sample

pytestmark = pytest.mark.slow


def shell(*command, **options):
    ran = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def make(*arguments):
    return shell("make", "-C", ROOT, *arguments)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_trains_and_reports_from_any_folder(tmp_path, source):
    pip = sys.executable, "-m", "pip"
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        shell(*pip, "wheel", "--no-deps", "--wheel-dir", "dist", ROOT)
        (requirement,) = Path("dist").glob("*.whl")
    shell(*pip, "install", "--no-deps", "--target", "site", requirement)
    Path("elsewhere").mkdir()
    options = {"cwd": "elsewhere", "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    used = shell(
        sys.executable, "-c", "from repro.config.paths import CONF; print(CONF)", **options
    )
    assert used.strip() == str(tmp_path / "site/repro/conf")

    shell(tmp_path / "site/bin/repro", "train", "budget=smoke", **options)
    shell(tmp_path / "site/bin/repro", "report", **options)
    run = only_run("elsewhere/outputs")
    assert (
        run.status == "completed"
        and run.id in Path("elsewhere/outputs/report/index.html").read_text()
    )
    if source == "wheel":
        digits = mnist_sample()
        seven = digits.x_train[digits.y_train == 7][0, 0]
        photo = write_photo(tmp_path / "digit", seven, "grey paper", np.random.default_rng(0))
        assert ": 7 " in shell(tmp_path / "site/bin/repro", "predict", "mnist", photo, **options)
    else:
        assert (
            run.result["provenance"]["commit"]
            == shell("git", "-C", ROOT, "rev-parse", "HEAD").strip()
        )


def test_make_alone_learns_at_once_ends_under_five_percent_and_says_what_to_try(tmp_path, repro):
    out = make(f"ARGS=output_dir={tmp_path}")
    run = only_run(tmp_path)
    assert run.folder.rows()[0]["valid/error"] < 0.15
    assert run.result["test_error"] < 0.05 and run.result["advice"] == []
    assert str(tmp_path / "report/index.html") in out

    suggestions = out.partition("Next, you could:")[2]
    assert (ROOT / re.search(r"docs/\S+", suggestions)[0]).is_file()
    change, study = re.findall(r"make (\S+)", suggestions)
    assert f"repro study {study} " in make("--dry-run", study)
    repro("train", "experiment=demo", change.removeprefix("ARGS="), "budget=smoke")


def test_bench_prints_both_sides_and_their_ratio(repro):
    out = repro("bench", "mnist_mlp", "--rounds", "1", "--no-compile").out
    _, ours, stock, kind, ratio, *_ = (
        next(line for line in out.splitlines() if line.startswith("mnist_mlp"))
        .replace(",", "")
        .split()
    )
    assert kind == "eager" and float(ratio[:-1]) == pytest.approx(
        float(ours) / float(stock), rel=0.02
    )
