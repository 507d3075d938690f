"""The command that the explorer shows for a run trains that very run again."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import only_run

from repro.report.repeat import repeat_command, repeat_note
from repro.runs.store import Store

pytestmark = pytest.mark.slow


def pasted(command):
    """Return the arguments that `repro` gets when a real shell runs the command."""
    script = f'repro() {{ printf "%s\\0" "$@"; }}; {command}'
    return subprocess.check_output(["sh", "-c", script], text=True).split("\0")[:-1]


def assert_repeats(repro, run, output_dir="repeat"):
    repro(*pasted(repeat_command(run)))
    again = only_run(output_dir)
    assert (again.id, again.status) == (run.id, run.status)
    assert again.result["weights_sha256"] == run.result["weights_sha256"]
    shutil.rmtree(output_dir)


@pytest.mark.usefixtures("in_process")
@pytest.mark.parametrize(
    "command",
    [
        ["train", "-m", "optimizer.lr=0.1,1e38", "trainer.precision=auto"],
        [
            "search",
            "architecture.dropout=interval(0,0.5)",
            "search.stages=[{trials:2,epochs:1,examples:50}]",
        ],
        ["study", "table1", "seeds=1", "optimizer.lr=0.1"],
    ],
    ids=lambda command: command[0],
)
def test_a_run_that_another_command_asked_for(repro, tiny, command):
    start = 2 if command[0] == "study" else 1
    repro(*command[:start], *tiny, *command[start:])
    runs = Store("outputs").runs()
    assert runs
    for run in runs:
        assert_repeats(repro, run)


@pytest.mark.parametrize("name", ["-it's $(touch x) `touch x`; a,b*", "repeat"])
def test_a_run_in_a_folder_that_was_renamed(repro, tiny, name):
    repro("train", *tiny)
    run = only_run(Path("outputs").rename(name))
    assert_repeats(repro, run, "repeat_again" if name == "repeat" else "repeat")
    assert not Path("x").exists()


def test_a_run_that_started_from_the_weights_of_another(repro, tiny):
    repro("train", *tiny)
    source = only_run()
    own = [override for override in tiny if not override.startswith("init.")]
    repro("train", *own, "init=from_run", f"init.run={source.folder.path}")
    (run,) = (run for run in Store("outputs").runs() if run.id != source.id)
    assert_repeats(repro, run)


def test_a_run_with_options_and_code_from_a_config_folder(repro, tiny, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    folder = Path("my conf")
    (folder / "augment").mkdir(parents=True)
    (folder / "augment/dim.yaml").write_text("_target_: dimming.Dim\n")
    (folder / "dimming.py").write_text(
        "import torch\n\nclass Dim(torch.nn.Module):\n"
        "    def forward(self, x):\n        return x / 2\n"
    )
    repro("train", "--config-dir", folder, *tiny, "augment=dim")
    # A new process would know neither the module nor where it is.
    del sys.modules["dimming"]
    sys.path.remove(str(folder.resolve()))

    run = only_run()
    assert_repeats(repro, run)
    assert "dimming.Dim" in repeat_note(run) and "--config-dir" not in repeat_note(run)
    del run.config["origin"]["config_dir"]  # as in a run from an earlier release
    assert "add --config-dir" in repeat_note(run)
