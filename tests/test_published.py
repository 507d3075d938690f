"""outputs/published, what is generated from it, and the script that fills it."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import publish
import pytest
import results
from helpers import ROOT, claims
from PIL import Image

from repro import load_run
from repro.errors import UserError
from repro.report.figure_cache import READY_MADE, Stamp, figure_names, inputs_digest
from repro.report.verdicts import Findings
from repro.report.write import findings_in
from repro.runs.store import Store
from repro.studies.plan import saved_plans

STUDY = "study", "figure4", "budget=smoke", "dataset=mnist_sample", "architecture.width=8"


def test_the_generated_files_are_up_to_date():
    stale = [path for path, text in results.texts().items() if path.read_text("utf-8") != text]
    assert not stale, "run scripts/results.py"


def test_a_claim_is_never_stated_without_its_verdict():
    findings = findings_in(results.published(), {})["table1"]
    measured = findings.judgements[0]
    not_run = replace(measured, verdict="not_run", remarks=[])
    bullet = f"\n- {measured.claim.text}"
    page = results._study(replace(findings, judgements=[measured]))
    assert f"{bullet}: within tolerance. The interval lies" in page
    assert bullet not in results._study(replace(findings, judgements=[not_run]))


def test_the_published_figures_are_up_to_date():
    store = results.published()
    for findings in findings_in(store, {}).values():
        for name in figure_names(findings):
            stamp = Stamp.read(store.root / READY_MADE, name)
            assert stamp and stamp.inputs == inputs_digest(name, findings), "run scripts/results.py"


def test_the_published_results_are_small_and_name_no_machine():
    root = results.published().root  # in which a user may have written a report, or exported a run
    files = [
        p for p in root.rglob("*.*") if root / "report" not in p.parents and p.suffix != ".pt2"
    ]
    assert 0 < sum(path.stat().st_size for path in files) < 30e6
    binary = (".pt", ".png", ".pdf")
    texts = {path: path.read_text("utf-8") for path in files if path.suffix not in binary}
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
    for lr in (0.1, 0.2, 0.3):
        repro(*STUDY, f"optimizer.lr={lr}")
        (latest,) = [run.id for run in mine.runs() if run.config["optimizer"]["lr"] == lr]
        if lr == 0.1:
            publish.publish(mine, public, [named := latest])
        publish.publish(mine, public, ["figure4"])
    assert set(public.ids()) == {named, latest}


@pytest.mark.parametrize("in_use", ["figure4", "weights"])
def test_a_study_does_not_replace_a_published_run_that_is_in_use(repro, capfd, in_use):
    mine, public = Store("outputs"), Store("public")
    repro(*STUDY)
    repro("study", "table1", *STUDY[2:], "seeds=1")
    (run,) = mine.runs()
    publish.publish(mine, public, [run.id if in_use == "weights" else in_use])
    before = {path: path.read_bytes() for path in public.folder(run.id).path.rglob("*.*")}

    run.folder.write_result(run.result | {"weights_sha256": "of another machine"})
    publish.publish(mine, public, ["table1"])
    assert f"run {run.id} stays" in capfd.readouterr().err
    assert {path: path.read_bytes() for path in public.folder(run.id).path.rglob("*.*")} == before
    publish.publish(mine, public, [run.id])
    assert public.run(run.id).result["weights_sha256"] == "of another machine"


def test_a_published_study_uses_its_own_runs_and_not_those_in_another_precision(repro):
    mine, public = Store("outputs"), Store("public")
    repro(*STUDY)
    (own,) = mine.ids()
    plan = saved_plans(mine)["figure4"]
    (trial,) = plan.slots
    (twin,) = set(trial.ids) - {own}
    # A machine that prefers the other precision lists it first, and finds that it has not been run.
    plan.model_copy(update={"slots": [trial.model_copy(update={"ids": [twin, own]})]}).save(mine)
    shutil.copytree(mine.folder(own).path, public.folder(twin).path)
    assert trial.model_copy(update={"ids": [twin]}).run(public).status == "completed"

    publish.publish(mine, public, ["figure4"])
    assert [trial.run(public).id for trial in saved_plans(public)["figure4"].slots] == [own]


def test_the_published_rectifier_is_compared_with_table_1s_runs():
    store = results.published()
    table1, rectifier = (
        [trial.run(store).id for trial in saved_plans(store)[name].slots if trial.arm == "maxout"]
        for name in ("table1", "table1_rectifier")
    )
    assert rectifier == table1


def test_a_copy_of_a_published_run_is_published_again_unchanged(repro):
    repro(*STUDY)
    (run,) = Store("outputs").runs()
    rows = [{"phase": "holdout", "epoch": n, "layers/y/dead": 0.5} for n in range(1, 41)]
    run.folder.write_rows(rows)
    publish.publish(Store("outputs"), public := Store("public"), ["figure4"])
    shutil.copytree("public", "copy")
    publish.publish(Store("copy"), public, ["figure4"])
    assert public.folder(run.id).rows() == publish.smaller(rows)
    assert (public.folder(run.id) / "misclassified.json").exists()


def test_the_page_names_the_hardware_and_the_missing_seeds_of_each_arm(repro, tmp_path):
    published = results.published(tmp_path)
    repro("study", "table1_rectifier", *STUDY[2:], "seeds=2", f"output_dir={published.root}")
    plan = saved_plans(published)["table1_rectifier"]
    plan.model_copy(update={"changes": []}).save(published)
    on_gpu, *_, unfinished = (trial.run(published) for trial in plan.slots)
    gpu = {"device": "cuda:0", "hardware": "Some GPU", "seconds": 7200}
    on_gpu.folder.write_result(on_gpu.result | {"provenance": on_gpu.result["provenance"] | gpu})
    shutil.rmtree(unfinished.folder.path)

    shutil.copy(ROOT / "README.md", tmp_path)
    page = results.texts(tmp_path)[tmp_path / "docs/results.md"]
    assert "| Some GPU | 1 | 2.0 h |" in page and "thread(s) | 2 |" in page
    assert (
        "| lacks seeds 2, 3, 4 (Maxout MLP), and lacks seeds 1, 2, 3, 4 (Rectifier MLP) |" in page
    )


def test_the_page_names_the_change_that_keeps_a_study_from_being_complete():
    findings = findings_in(results.published(), {})["table1"]
    cut_short = findings.plan.model_copy(update={"changes": ["trainer.max_epochs=5"]})
    assert results._gap(findings) is None
    assert results._gap(Findings.of(cut_short, results.published())) == (
        "only with trainer.max_epochs=5"
    )


def test_the_readme_sets_a_recipes_error_and_cost_beside_the_papers():
    readme = results.texts()[ROOT / "README.md"]
    (row,) = [line for line in readme.splitlines() if line.startswith("| mnist_mlp_best |")]
    store = results.published()
    runs = [trial.run(store) for trial in saved_plans(store)["mnist_mlp_best"].slots]
    error = sum(run.result["test_error"] for run in runs) / 5
    _, paper, _, ours, _, seeds, examples, _ = row.strip("| ").split(" | ")
    assert (paper, ours, seeds, examples) == ("0.94%", f"{error:.2%}", "5", "3.0 million")


def test_a_published_command_has_no_time_limit(repro):
    repro(*STUDY, "trainer.max_time=1h")
    publish.publish(Store("outputs"), public := Store("public"), ["figure4"])
    assert saved_plans(public)["figure4"].command == " ".join(["repro", *STUDY])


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


def test_a_long_run_keeps_its_statistics_and_speed_in_few_epochs():
    row = {"valid/error": 0.5, "layers/y/dead": 0.5, "train/images_per_second": 1e4}
    smaller = publish.smaller([row | {"epoch": n} for n in range(1, 1001)])
    assert [r["epoch"] for r in smaller if r.keys() > row.keys()] == [*range(1, 1000, 100), 1000]
    assert sum(r.keys() == {"epoch", "valid/error"} for r in smaller) == 989


def test_a_fine_tuned_run_is_published_after_its_source_and_without_paths(repro, tmp_path):
    small, public = ("budget=smoke", "protocol=holdout"), Store("public")
    repro("train", *small, "architecture.width=8", "output_dir=elsewhere")
    (source,) = Store("elsewhere").runs()
    Path("mine").mkdir()
    start = "init=from_run", f"init.run={source.folder.path.resolve()}"
    repro("train", *small, *start, "--config-dir", "mine")
    (tuned,) = Store("outputs").ids()
    with pytest.raises(UserError, match="Name that run first"):
        publish.publish(Store("outputs"), public, [tuned])
    publish.publish(Store("elsewhere"), public, [source.id])
    publish.publish(Store("outputs"), public, [tuned])
    assert public.run(tuned).config["init"]["run"] == source.id
    assert tmp_path.name not in (public.folder(tuned) / "config.yaml").read_text("utf-8")
