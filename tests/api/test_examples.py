"""The manual's notebook and its Optuna objective."""

import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from api.examples import blocks_under
from helpers import claims
from nbclient import NotebookClient

from repro import list_runs

pytestmark = pytest.mark.slow


def test_a_notebook_runs_a_study_of_maxout_against_swiglu_on_two_workers(monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    cells = map(nbformat.v4.new_code_cell, blocks_under("python", "A study from a notebook"))
    notebook = nbformat.v4.new_notebook(cells=list(cells))
    NotebookClient(notebook, timeout=600, kernel_name="python3").execute()
    *progress, table = notebook.cells[2].outputs
    assert "".join(output.text for output in progress).count(": completed,") == 12
    assert "maxout_wins" in table.data["text/html"]
    assert "swiglu" in notebook.cells[3].outputs[0].data["text/html"]
    claim = claims()["maxout_wins"]
    assert claim["n"] == 3 and claim["label"] in ("supported", "contradicted", "inconclusive")
    assert list_runs().parameters.nunique() == 1


def test_optuna_searches_from_a_script_without_a_main_guard():
    (example,) = blocks_under("python", "Optuna")
    Path("tune.py").write_text(f"{example}print(search.best_value)")
    printed = subprocess.check_output([sys.executable, "tune.py"], text=True)
    runs = list_runs()
    assert len(runs) == 4 and runs.test_error.isna().all()
    assert float(printed) == runs.valid_error.min()
