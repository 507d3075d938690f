"""The suites `paper` and `techniques` at the smoke budget, on small made files.

The networks are narrow, because a wide one takes the same path through a study and writes
hundreds of megabytes. tests/test_recipes.py trains each recipe's network at its full width.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, blobs, claims, write_cifar, write_folders, write_idx, write_svhn

from repro.compose.composer import Composer
from repro.compose.study_files import load_study
from repro.runs.store import Store
from repro.toys import approximation, ensembles, regions
from repro.toys.fitting import minimise

pytestmark = pytest.mark.slow

NARROW = "architecture.width=8"
# From the paper's tiny weights no unit of a narrow network changes sign in two updates, and
# Figure 10's ratio would be 0 / 0. A larger second layer passes more gradient to the first.
LARGER_SECOND_LAYER = (
    "++architecture.layers.1.init._target_=repro.nn.init.uniform "
    "++architecture.layers.1.init.range=0.8"
)


@pytest.fixture
def short_fits(monkeypatch):
    """Cut the toy problems short, which no budget does. tests/toys checks what they find."""

    def briefly(loss, parameters, steps, lr):
        minimise(loss, parameters, steps // 20, lr)

    for module in (approximation, ensembles, regions):
        monkeypatch.setattr(module, "minimise", briefly)


def assert_has_a_verdict_from_completed_runs(table):
    """A verdict alone proves little: it is `indicative` even if every run diverged."""
    found = [claim for claim in claims().values() if claim["study"] == table]
    assert {(c["verdict"], c["n"], c["mean"] is None) for c in found} == {("indicative", 1, False)}
    slots = json.loads(Path(f"outputs/studies/{table}.json").read_bytes())["slots"]
    statuses = {run.id: run.status for run in Store("outputs").runs()}
    for slot in slots:
        assert [statuses[name] for name in slot["ids"] if name in statuses] == ["completed"], slot


def assert_every_claim_has_a_value_and_every_figure_its_files(suite):
    composer, found = Composer(), claims()
    for member in load_study(composer, suite).studies:
        study = load_study(composer, member)
        if re.fullmatch(r"table\d", member):
            assert_has_a_verdict_from_completed_runs(member)
        assert [c.id for c in study.claims if found[c.id]["mean"] is None] == []
        for name in study.figures:
            files = Path("outputs/report/figures").glob(f"{name}.*")
            assert {path.suffix for path in files} == {".png", ".pdf", ".csv"}, name


def test_make_paper(tmp_path, repro, short_fits):
    repro("study", "figure3", "budget=smoke")  # so the suite finds these, and fits Figure 1's alone
    write_idx(Path("my data/mnist"))
    write_svhn(Path("my data/svhn"))
    for classes in (10, 100):
        for part, each in (("train", 2), ("test", 1)):
            images = blobs(each * classes, (16, 16, 3), classes, seed=each)
            write_folders(Path(f"my data/cifar{classes}/{part}"), *images)
    command = ["make", "-C", ROOT, "paper", f"VENV={sys.prefix}", "--old-file=pyproject.toml"]
    command += ["BUDGET=smoke", "SEEDS=1", f"DATA_DIR={tmp_path}/my data"]
    overrides = f"{NARROW} {LARGER_SECOND_LAYER} hydra/launcher=joblib"
    command += [f"ARGS=output_dir={tmp_path}/outputs {overrides}"]
    made = subprocess.run(command, capture_output=True, text=True)
    assert made.returncode == 0, made.stdout + made.stderr
    assert_every_claim_has_a_value_and_every_figure_its_files("paper")


def test_the_techniques(repro, in_process, short_fits):
    """Starting a job's process takes longer than its training, and `make paper` checks that."""
    write_idx(Path("data/mnist"))
    repro("study", "techniques", "budget=smoke", "data_dir=data", NARROW, "trainer.threads=1")
    assert_every_claim_has_a_value_and_every_figure_its_files("techniques")


def test_table_3_runs_on_an_archive_in_the_official_format(repro, in_process):
    """The suite reads small class folders. These images have the real size, and so does ZCA."""
    checksums = write_cifar(Path("data"))
    words = "budget=smoke", "seeds=1", "data_dir=data", NARROW, "trainer.threads=1"
    repro("study", "table3", *words, *checksums)
    assert_has_a_verdict_from_completed_runs("table3")
