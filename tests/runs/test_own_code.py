"""A run belongs to the version of the user's code that made it."""

import importlib
import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import only_run

from repro.runs import provenance
from repro.runs.identity import run_id
from repro.runs.own_code import module_digests
from repro.runs.store import Store
from repro.training.diagnostics.probing import probe_ids

MODULE = """import torch
class Act(torch.nn.Module):
    def forward(self, z):
        from own_helper import squash
        return squash(z)
"""
TANH, SIGMOID = (f"from torch import {name} as squash\n" for name in ("tanh", "sigmoid"))


@pytest.fixture
def write(monkeypatch):
    """Write a module of the user's, which is then imported anew, as by a new command."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(sys, "path", [str(Path.cwd()), *sys.path])

    def forget():
        for name in [name for name in sys.modules if name.startswith("own_")]:
            del sys.modules[name]
        importlib.invalidate_caches()

    def write(path, text):
        Path(path).parent.mkdir(exist_ok=True, parents=True)
        Path(path).write_text(text)
        forget()

    yield write
    forget()


@pytest.fixture
def mine(tiny, write):
    write("mine/activation/mine.yaml", "pieces: 1\nactivation: {_target_: own_act.Act}\n")
    write("own_act.py", MODULE)
    write("own_helper.py", TANH)
    return ["--config-dir", "mine", *tiny, "architecture.activation=mine", "protocol=holdout"]


def trained(repro, *arguments):
    """The id of the run, and whether it was found finished."""
    out = repro("train", *arguments).out
    return Path(out.split()[-1]).name, "already finished" in out


def test_imports_are_followed_however_they_are_written(write):
    write("own_pack/__init__.py", "")
    write("own_pack/a.py", "import json, numpy, repro.nn\nfrom . import b\nfrom .deep.c import x")
    write("own_pack/b.py", "import importlib, own_pack.a\nimportlib.import_module('own_late')")
    write("own_pack/deep/c.py", "def f():\n    import own_lazy, own_missing")
    for name in ("own_late", "own_lazy", "own_unused", "own_pack/unused"):
        write(f"{name}.py", "raise SystemExit")
    expected = ["own_late", "own_lazy", "own_pack", "own_pack.a", "own_pack.b", "own_pack.deep.c"]
    assert list(module_digests(["own_pack.a.Net"])) == expected
    assert list(module_digests(["own_pack.a:Net"])) == expected


@pytest.mark.parametrize(
    ("file", "before", "after"),
    [
        ("own_helper.py", TANH, SIGMOID),
        ("own_act.py", "from torch.nn import Tanh as Act", "from torch.nn import Sigmoid as Act"),
    ],
    ids=["imported module", "alias"],
)
def test_each_version_of_the_code_has_its_own_run(repro, mine, write, file, before, after):
    found = []
    for text in (before, after, before, after):
        write(file, text)
        found.append(trained(repro, *mine))
    (first, _), (second, _) = found[:2]
    assert found == [(first, False), (second, False), (first, True), (second, True)]
    assert len({run.result["weights_sha256"] for run in Store("outputs").runs()}) == 2


def forget_code(folder):
    """Make a run look like one that never recorded its code."""
    (folder / "code.json").unlink()
    result = folder.result()
    del result["provenance"]["code"], result["provenance"]["starts"]
    folder.write_result(result)


def test_a_run_that_never_recorded_its_code_keeps_its_id_and_is_found(repro, config, write):
    write("own_schedule.py", "import own_helper\ndef Mine():\n    return lambda lr, e, u: lr\n")
    write("own_helper.py", TANH)
    words = "schedule._target_=own_schedule.Mine", "~schedule.factor", "~schedule.floor"
    resolved = config(*words)
    assert trained(repro, *resolved.origin.overrides) == (run_id(resolved), False)
    forget_code(only_run().folder)
    write("own_helper.py", SIGMOID)
    assert trained(repro, *resolved.origin.overrides) == (run_id(resolved), True)


def test_a_first_phase_is_taken_only_from_the_same_code(repro, mine, write):
    repro("train", *mine)
    write("own_helper.py", SIGMOID)
    assert "Taking the first" not in repro("train", *mine, "protocol=continue").out
    second, _ = trained(repro, *mine)
    assert f"from run {second}" in repro("train", *mine, "protocol=retrain").out


def test_versions_are_not_averaged_as_seeds(repro, mine, write):
    repro("train", *mine, "seed=0")
    repro("train", *mine, "seed=1")
    write("own_helper.py", SIGMOID)
    repro("train", *mine, "seed=2")
    groups = json.loads(repro("runs", "--group", "--format", "json").out)
    assert sorted(group["test_error_n"] for group in groups) == [1, 2]
    assert groups[0]["code"] != groups[1]["code"]


def test_loading_a_run_names_the_module_that_was_edited(repro, mine, write):
    run, _ = trained(repro, *mine)
    assert "has changed" not in repro("export", run).err
    write("own_helper.py", SIGMOID)
    assert "Warning: The code of own_helper has changed" in repro("export", run).err
    forget_code(only_run().folder)
    write("own_act.py", f"{MODULE}# edited\n")
    assert "Warning: The code of own_act.Act has changed" in repro("export", run).err
    write("own_act.py", "import torch\nclass Act(torch.nn.PReLU): pass")
    repro("export", run, fails="do not fit its modules")


def test_an_edit_after_the_import_is_not_taken_for_the_running_code(repro, mine):
    first, _ = trained(repro, *mine)
    Path("own_helper.py").write_text(SIGMOID)
    ran = repro("train", *mine)
    assert first in ran.out and "own_helper.py was edited after this process" in ran.err


def test_a_probes_id_covers_what_it_imports(config, write):
    write("own_probe.py", "import own_helper\nfrom repro.probes import Activations")
    ids = []
    for text in (TANH, SIGMOID):
        write("own_helper.py", text)
        ids.append(probe_ids(config("+probes.p._target_=own_probe.Activations")))
    assert ids[0] != ids[1]


class Checkout:
    """A repository that stands for the package's. Each change to it begins a new process."""

    def __init__(self, path):
        self.path = path
        (path / "src").mkdir(parents=True)
        self.git("init")
        self.edit("first")
        self.commit()

    def git(self, *arguments):
        identity = "-c", "user.name=A", "-c", "user.email=a@example.org"
        command = ["git", "-C", self.path, *identity, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def edit(self, text):
        (self.path / "src/layer.py").write_text(text)
        self.restart()

    def commit(self):
        self.git("add", ".")
        self.git("commit", "--allow-empty", "-m", "Change")
        self.restart()
        return self.git("rev-parse", "HEAD")

    @staticmethod
    def restart():
        provenance.package_state.cache_clear()
        provenance.software.cache_clear()


@pytest.fixture
def checkout(monkeypatch, needs):
    needs("git")
    monkeypatch.setattr(provenance, "CHECKOUT", Path("checkout").resolve())
    yield Checkout(provenance.CHECKOUT)
    Checkout.restart()


@pytest.mark.parametrize("sweep", [[], ["-m"]])
def test_reuse_warns_of_uncommitted_changes_that_only_one_side_has(
    repro, tiny, checkout, in_process, sweep
):
    def warns(*arguments):
        return "changes differ in src/layer.py" in repro("train", *sweep, *tiny, *arguments).err

    assert not warns() and not warns()
    checkout.edit("second")
    assert warns()
    assert not warns("force=true") and not warns()
    checkout.edit("first")  # the change that the run had is undone
    assert warns()
    checkout.edit("second")
    checkout.commit()
    assert not warns()


def test_the_commit_is_that_of_each_start_and_not_of_the_end(repro, tiny, checkout, monkeypatch):
    first = checkout.commit()
    with monkeypatch.context() as patch:
        patch.setattr("repro.training.results.score", lambda *_: 1 / 0)
        repro("train", *tiny, fails="ZeroDivisionError")
    second = checkout.commit()

    def commit_during_training(*_):
        checkout.git("commit", "--allow-empty", "-m", "Later")
        return 0.5

    monkeypatch.setattr("repro.training.results.score", commit_during_training)
    repro("train", *tiny)
    recorded = only_run().result["provenance"]
    assert [start["commit"] for start in recorded["starts"]] == [first, second]
    assert recorded["commit"] == second
