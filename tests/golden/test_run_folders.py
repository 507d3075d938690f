"""The run folders that the release wrote still open and resume."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from golden.compare import RELEASE, assert_same_outcome, stored
from golden.record import folder_in, logits, outcome

RUNS = stored("run_folders")
COMPLETED = ["mlp", "cnn", "holdout"]

pytestmark = pytest.mark.usefixtures("release_outputs")


def folder(name):
    return Path("outputs/runs", RUNS[name]["id"])


def train(repro, name, *overrides):
    return repro("train", *RUNS[name]["overrides"].split(), *overrides).out


def epochs_trained(output):
    return len(re.findall(r"\d images/s", output))


def test_they_are_listed_and_reported(repro):
    listed = repro("runs", "--format", "json")
    assert {row["id"]: row["status"] for row in json.loads(listed.out)} == {
        RUNS[name]["id"]: status
        for status, names in (
            ("completed", COMPLETED),
            ("diverged", ["diverged"]),
            ("interrupted", ["first_phase", "second_phase"]),
        )
        for name in names
    }
    assert listed.err == repro("report").err == ""
    page = Path("outputs/report/index.html").read_text("utf-8")
    assert all(run["id"] in page for run in RUNS.values())


@pytest.mark.parametrize("name", [*COMPLETED, "diverged"])
def test_a_finished_run_is_found_and_left_alone(repro, name):
    before = {path: path.read_bytes() for path in folder(name).rglob("*.*")}
    for out in (train(repro, name), repro("train", "--from", RUNS[name]["id"]).out):
        assert "already finished" in out and folder_in(out) == folder(name)
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize("name", COMPLETED)
def test_the_weights_give_the_stored_logits(name):
    np.testing.assert_allclose(logits(RUNS[name]["id"]), RUNS[name]["logits"], rtol=0, atol=1e-4)


@pytest.mark.parametrize("name", ["first_phase", "second_phase"])
def test_an_interrupted_run_resumes_and_ends_as_an_uninterrupted_one_did(repro, needs, name):
    if "trainer.fast=false" not in RUNS[name]["overrides"]:
        needs("g++")
    before = (folder(name) / "metrics.jsonl").read_text().splitlines()
    out, expected = train(repro, name), RUNS[name]["outcome"]
    assert 0 < epochs_trained(out) == len(expected["rows"]) - len(before) < len(expected["rows"])
    assert_same_outcome(outcome(folder(name)), expected)


def test_a_holdout_run_serves_as_the_first_phase_of_a_new_run(repro):
    out, expected = train(repro, "holdout", "protocol=continue"), RUNS["holdout"]["continued"]
    assert epochs_trained(out) == expected["phases"][1]["epochs"]
    assert_same_outcome(outcome(folder_in(out)), expected)


def test_they_hold_no_absolute_path():
    contents = {path: path.read_bytes() for path in RELEASE.rglob("*.*")}
    for path in [path for path in contents if path.suffix in (".pt", ".npz", ".png")]:
        del contents[path]  # raw numbers can spell anything
        if path.suffix == ".pt":
            with zipfile.ZipFile(path) as archive:
                (pickled,) = (name for name in archive.namelist() if name.endswith("data.pkl"))
                contents[path] = archive.read(pickled)
    absolute = re.compile(rb"(?<![\w/.])/[a-z]{3,}/")
    assert [path for path, content in contents.items() if absolute.search(content)] == []
