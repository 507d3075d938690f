"""The examples of docs/weights.md work."""

import re
import shlex
from pathlib import Path

import pytest
from helpers import ROOT

from repro.runs import store

pytestmark = pytest.mark.slow


def test_the_examples_run(repro):
    page, said = (ROOT / "docs/weights.md").read_text("utf-8"), ""
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if named := re.match(r"# (\S+\.(yaml|py))\n", code):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(code, "utf-8")
        elif language == "python":
            exec(code, {})
        else:
            said += "".join(repro(*shlex.split(line)[1:]).out for line in code.splitlines())

    assert "Frozen: h0, h1, h2." in said and "after its epoch 2." in said
    runs = store.Store("outputs").runs()
    assert [run.status for run in runs] == ["completed"] * 6
    tuned = [run for run in runs if run.settings["init"] == "from_run"]
    assert len(tuned) == 2 and all(run.result["test_error"] < 0.5 for run in tuned)
    (resnet,) = (run for run in runs if run.settings["architecture"] == "resnet18")
    assert resnet.settings["init"] == "keep" and resnet.settings["augment"] == "mixup"
    assert "layers/layer1.0.conv1/gradient_norm" in resnet.folder.rows()[0]
