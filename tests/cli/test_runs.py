"""Listing runs, and reporting on folders that are not all sound."""

import csv
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from repro.compose.composer import Composer
from repro.runs.store import Store
from repro.training.lifecycle import train
from repro.training.preparation import resolve_config


@pytest.fixture(scope="module")
def trained(tmp_path_factory, tiny):
    root, composer = tmp_path_factory.mktemp("trained"), Composer()
    for lr, seed in (("0.1", 0), ("0.1", 1), ("0.01", 0), ("0.01", 1), ("1e38", 0)):
        arguments = [f"output_dir={root}", f"optimizer.lr={lr}", f"seed={seed}", "name==cmd|x"]
        train(resolve_config(composer.config([*tiny, *arguments])))
    return root


@pytest.fixture
def store(trained):
    return Store(shutil.copytree(trained, "outputs"))


def listed(repro, *arguments):
    return json.loads(repro("runs", *arguments, "--format", "json").out)


def test_the_columns_are_what_differs(repro, store):
    assert repro("runs").out.splitlines()[0].split() == [
        "id",
        "name",
        "status",
        "optimizer.lr",
        "seed",
        "valid_error",
        "test_error",
    ]
    pair = [row["id"] for row in listed(repro, "optimizer.lr=0.1")]
    assert [row["key"] for row in listed(repro, pair[0][:6], pair[1], "--diff")] == ["seed"]


@pytest.mark.parametrize(
    ("arguments", "count"),
    [
        ("optimizer.lr=1e-1", 2),
        ("seed=0 status!=diverged", 2),
        ("optimizer.lr=0.1,0.01", 4),
        ("optimizer.lr>=0.1", 3),
        ("test_error<=100%", 4),
        ("dataset=custom trainer.fast=true", 5),
        ("seed=7", 0),
    ],
)
def test_filters(repro, store, arguments, count):
    assert len(listed(repro, *arguments.split())) == count


def test_sorting_puts_runs_without_the_key_last(repro, store):
    *errors, last = (
        row["test_error"] for row in listed(repro, "--sort", "test_error", "--reverse")
    )
    assert errors == sorted(errors, reverse=True) and last is None


def test_groups_over_seeds(repro, store):
    best, _, diverged = listed(repro, "--group")
    errors = [row["valid_error"] for row in listed(repro, "optimizer.lr=0.1")]
    assert (best["optimizer.lr"], best["valid_error_n"]) == (0.1, 2)
    assert best["valid_error_high"] == pytest.approx(
        sum(errors) / 2 + 12.7062 * abs(errors[0] - errors[1]) / 2, rel=1e-5
    )
    assert diverged["left_out"] == "1 diverged"


def test_a_name_stays_text_in_csv(repro, store):
    assert (
        next(csv.DictReader(io.StringIO(repro("runs", "--format", "csv").out)))["name"] == "'=cmd|x"
    )


def test_deleting_checkpoints_asks_first_and_keeps_results(repro, store):
    before = listed(repro)
    repro("runs", "--delete-checkpoints")
    assert listed(repro, "cmd")  # part of every name
    repro("runs", "cmd", "--delete-checkpoints", "--yes", fails="neither a run's folder nor")
    assert len(list(store.root.rglob("*.pt"))) == 8  # weights.pt and last_state.pt
    repro("runs", "seed=1", "--delete-checkpoints", "--yes")
    assert len(list(store.root.rglob("*.pt"))) == 4 and listed(repro) == before
    repro("export", listed(repro, "seed=1")[0]["id"], fails="they were deleted")


def test_bad_filters_are_refused(repro, store):
    repro("runs", "optimiser.lr=1", fails="Did you mean 'optimizer.lr'?")
    repro("runs", "seed<few", fails="needs a number")
    repro("runs", "zzz", fails="neither a run's folder nor")
    repro("export", "zzz", fails="The published runs come with a clone")
    shutil.copytree(
        store.folder(store.ids()[0]).path, store.folder(store.ids()[0][:6] + "zzzzzz").path
    )
    repro("runs", store.ids()[0][:6], fails="starts 2 ids")


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("result.json", '{"format": 1, "stat', "damaged"),
        ("result.json", "[]", "damaged"),
        (
            "result.json",
            '{"format": 1, "status": "completed", "test_error": "x", "valid_error": 0}',
            "damaged",
        ),
        (
            "result.json",
            '{"format": 1, "status": "completed", "test_error": 0, "valid_error": 0, '
            '"provenance": 3}',
            "damaged",
        ),
        ("result.json", '{"format": 2}', "Upgrade"),
        ("config.yaml", "", "damaged"),
        ("config.yaml", "format: 1\nseed: [", "damaged"),
        ("config.yaml", "format: 1\n", "damaged"),
        ("metrics.jsonl", "\0\0\0", "damaged"),
        ("evaluation.json", "{", "damaged"),
    ],
)
def test_a_damaged_folder_is_named_and_skipped(repro, store, name, content, said):
    folder = store.folder(store.ids()[0])
    (folder / name).write_text(content)
    Path("outputs/runs/.DS_Store").touch()
    warning = repro("report").err
    assert folder.id in warning and said in warning
    assert folder.id in Path("outputs/report/index.html").read_text(encoding="utf-8")
    assert len(listed(repro)) == (4 if name in ("result.json", "config.yaml") else 5)


def test_listing_and_reporting_import_no_torch(store):
    code = """
import sys
from repro.cli.main import main
sys.exit(main(["runs"]) or main(["report"]) or "torch" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
