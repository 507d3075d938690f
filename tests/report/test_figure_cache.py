"""A report draws only the figures whose inputs have changed."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import results

from repro.config.run import RunConfig
from repro.report import figure_cache
from repro.report.drawing import Drawing
from repro.report.write import write_report
from repro.runs.store import Store
from repro.studies.plan import Plan, Trial, saved_plans
from repro.studies.spec import Study

FIGURES = Path("outputs/report/figures")
EVERY = ["of_a", "of_b", "plain_curves"]


def figure(arm):
    x, y = {"label": "Epoch", "measure": "epoch"}, {"label": "Error", "measure": "valid/error"}
    panel = {"kind": "lines", "x": x, "y": y, "lines": [{"arm": arm}]}
    return {"caption": f"Arm {arm}.", "panels": [panel]}


def write_history(store, run_id, *errors):
    rows = [{"phase": "holdout", "epoch": n, "valid/error": e} for n, e in enumerate(errors, 1)]
    store.folder(run_id).write_rows(rows)


@pytest.fixture
def store():
    """Runs a, b and c. One study has a figure each for a and b, and one has c's learning curves."""
    store, model = Store("outputs"), results.published().run("002d8520dfc8")
    for run_id in "abc":
        store.folder(run_id).write_config(RunConfig.parse(model.config))
        store.folder(run_id).write_result(model.result)
        write_history(store, run_id, 0.5, 0.4)
    for name, arms, figures in (("drawn", "ab", "ab"), ("plain", "c", "")):
        study = {"title": name, "seeds": 1, "arms": {arm: {"label": arm} for arm in arms}}
        study["figures"] = {f"of_{arm}": figure(arm) for arm in figures}
        trials = [Trial(arm=arm, seed=0, ids=[arm]) for arm in arms]
        Plan(name=name, study=Study.parse(study), slots=trials).save(store)
    return store


@pytest.fixture
def redrawn(store, monkeypatch):
    """Write the report, and return the names of the figures that it drew."""
    names, write = [], Drawing.write

    def counted(drawing, folder):
        names.append(drawing.name)
        write(drawing, folder)

    def report():
        names.clear()
        write_report(store, {})
        return sorted(names)

    monkeypatch.setattr(Drawing, "write", counted)
    return report


def test_a_second_report_draws_nothing_and_shows_everything(redrawn):
    assert redrawn() == EVERY
    assert redrawn() == []
    page = Path("outputs/report/index.html").read_text("utf-8")
    assert page.count('<img src="figures/') == 3 and "Arm a." in page


def test_a_changed_run_redraws_only_the_figures_that_show_it(redrawn, store):
    redrawn()
    before = (FIGURES / "of_a.png").read_bytes()
    write_history(store, "a", 0.5, 0.125)
    assert redrawn() == ["of_a"]
    assert "0.125" in (FIGURES / "of_a.csv").read_text()
    assert (FIGURES / "of_a.png").read_bytes() != before

    store.folder("c").forget_result()  # the curves of an unfinished run grow with it
    redrawn()
    write_history(store, "c", 0.5, 0.4, 0.3)
    assert redrawn() == ["plain_curves"]

    shutil.rmtree(store.folder("b").path)
    assert redrawn() == [] and not list(FIGURES.glob("of_b.*"))


def test_another_recipe_or_matplotlib_or_drawing_code_redraws(redrawn, store, monkeypatch):
    redrawn()
    saved_plans(store)["plain"].model_copy(update={"changes": ["seed=1"]}).save(store)
    assert redrawn() == ["plain_curves"]
    for function in ("matplotlib_version", "_drawing_code"):
        monkeypatch.setattr(figure_cache, function, lambda: "another")
        assert redrawn() == EVERY


def test_a_missing_or_damaged_file_is_drawn_again(redrawn):
    redrawn()
    (FIGURES / "of_a.pdf").unlink()
    (FIGURES / "of_b.png").write_bytes(b"")
    (FIGURES / ".plain_curves.json").write_text("[")
    assert redrawn() == EVERY


def test_published_figures_are_copied_without_matplotlib_until_a_run_changes(redrawn, store):
    Path("outputs").rename("theirs")
    shutil.copytree("theirs", store.published.root)
    results.write_figures(Path())
    code = (
        "import sys; from repro.cli.main import main; "
        "sys.exit(main(['report']) or 'matplotlib' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    assert len(list(Path("outputs/report/published/figures").glob("[!.]*"))) == 9

    write_history(store.published, "b", 0.5, 0.125)
    assert redrawn() == ["of_b"]


def test_every_module_that_uses_matplotlib_counts_as_drawing_code():
    modules = Path(figure_cache.__file__).parent.glob("*.py")
    drawing = {path.stem for path in modules if "\nfrom matplotlib" in path.read_text("utf-8")}
    assert drawing and drawing <= set(figure_cache.DRAWING_MODULES)
