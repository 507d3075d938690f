"""`make paper` and `make techniques` at the smoke budget, on small made files."""

import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, blobs, claims, write_folders, write_idx, write_svhn

from repro.compose.composer import Composer

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("suite", ["paper", "techniques"])
def test_every_claim_gets_a_value_and_every_figure_its_files(suite, tmp_path):
    write_idx(Path("my data/mnist"))
    write_svhn(Path("my data/svhn"))
    for classes in (10, 100):
        for part, each in (("train", 2), ("test", 1)):
            images = blobs(each * classes, (32, 32, 3), classes, seed=each)
            write_folders(Path(f"my data/cifar{classes}/{part}"), *images)
    command = ["make", "-C", ROOT, suite, f"VENV={sys.prefix}", "--old-file=pyproject.toml"]
    command += ["BUDGET=smoke", f"DATA_DIR={tmp_path}/my data"]
    command += [f"ARGS=output_dir={tmp_path}/outputs hydra/launcher=joblib"]
    made = subprocess.run(command, capture_output=True, text=True)
    assert made.returncode == 0, made.stdout + made.stderr

    composer, found = Composer(), claims()
    for study in map(composer.study, composer.study(suite).studies):
        assert [c.id for c in study.claims if found[c.id]["mean"] is None] == []
        for name in study.figures:
            files = Path("outputs/report/figures").glob(f"{name}.*")
            assert {path.suffix for path in files} == {".png", ".pdf", ".csv"}, name
