"""docs/tutorial.ipynb runs, and its outputs are what its text says they are."""

import json
import math
import re

import nbformat
import pytest
from helpers import ROOT, claims
from nbclient import NotebookClient

TUTORIAL = ROOT / "docs/tutorial.ipynb"
# A last cell, which hands the test the notebook's variables.
VARIABLES = """
import json
print(json.dumps({
    "result": run.result,
    "history": run.history.to_dict("list"),
    "sweep": sweep[["optimizer.lr", "valid_error", "test_error"]].to_dict("list"),
    "shapes": {ax.get_title(): ax.lines[-1].get_xydata().tolist() for ax in axes},
}))
"""


def read():
    return nbformat.read(TUTORIAL, as_version=4)


def printed(notebook):
    """The text of all the outputs."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "".join(output.get("text") or output.data["text/plain"] for output in outputs)


def pictures(notebook):
    """The id of each cell that shows a picture."""
    return [
        cell.id
        for cell in notebook.cells
        if any("image/png" in output.get("data", {}) for output in cell.get("outputs", []))
    ]


def run_ids(notebook):
    return re.findall(r"\b[0-9a-f]{12}\b", printed(notebook))


def test_the_stored_outputs_are_from_one_clean_run_and_hold_no_absolute_path():
    notebook = read()
    nbformat.validate(notebook)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    outputs = [output for cell in code for output in cell.outputs]
    assert not [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]
    assert not re.search(r"(^|\s)(/|~/|[A-Z]:\\)\w", printed(notebook))
    assert "two_beat_one: supported" in printed(notebook)
    assert "four_beat_two: inconclusive" in printed(notebook)
    assert TUTORIAL.stat().st_size < 200_000


def test_the_links_lead_to_files():
    text = "\n".join(cell.source for cell in read().cells if cell.cell_type == "markdown")
    links = re.findall(r"\]\((?!https:)([^)#]+)", text)
    assert links and [link for link in links if not (TUTORIAL.parent / link).is_file()] == []


@pytest.mark.slow
def test_the_tutorial_runs_and_shows_what_its_text_says(monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    stored, notebook = read(), read()
    notebook.cells.append(nbformat.v4.new_code_cell(VARIABLES))
    NotebookClient(notebook, timeout=600, kernel_name="python3").execute()
    found = json.loads("".join(output.text for output in notebook.cells.pop().outputs))

    # If a recipe has changed, run the notebook again in an empty folder and save it.
    assert run_ids(notebook) == run_ids(stored) != []
    assert pictures(notebook) == pictures(stored) == ["unit", "curves", "sweep-plot", "study-plot"]

    check_the_units(*found["shapes"].values())
    check_the_run(found["result"], found["history"])
    check_the_sweep(found["sweep"])
    check_the_study(claims())
    assert "two_beat_one: supported" in printed(notebook)
    assert (tmp_path / "outputs/report/index.html").is_file()


def check_the_units(relu, absolute, parabola):
    assert all(h == max(x, 0) for x, h in relu)
    assert all(h == abs(x) for x, h in absolute)
    assert all(abs(h - x * x) < 0.05 for x, h in parabola)


def check_the_run(result, history):
    assert result["test_error"] < 0.05 and result["advice"] == []
    assert history["train/loss"][0] < math.log(10) / 2
    for measure in ("loss", "error"):  # the curves cross
        train, valid = history[f"train/{measure}"], history[f"valid/{measure}"]
        assert valid[0] < train[0] and train[-1] < valid[-1]


def check_the_sweep(sweep):
    assert sweep["optimizer.lr"][2] == 0.01
    lowest, low, best, high, highest = sweep["valid_error"]
    assert lowest > low > best < high < highest
    assert all(map(math.isnan, sweep["test_error"]))


def check_the_study(found):
    first, second = found["two_beat_one"], found["four_beat_two"]
    assert first["n"] == second["n"] == 4
    assert first["label"] == "supported" and first["interval"][1] < 0 and first["mean"] < -0.02
    assert abs(second["mean"]) < abs(first["mean"]) / 2
