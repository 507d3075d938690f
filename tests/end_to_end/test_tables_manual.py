"""The example in docs/tables.md classifies a table, and predicts, evaluates and exports."""

import csv
import io
import re
import shlex
from pathlib import Path

from helpers import ROOT


def test_the_example_runs_and_classifies_the_new_rows(repro, capfd):
    page, printed = (ROOT / "docs/tables.md").read_text("utf-8"), {}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(code, {})
        for _, command, *words in map(shlex.split, code.splitlines() if language == "sh" else ()):
            expanded = [next(Path().glob(word)) if "*" in word else word for word in words]
            printed[command] = repro(command, *expanded).out
    truth = ["apple", "lemon", "plum", "apple", "lemon"]
    assert [row["class"] for row in csv.DictReader(io.StringIO(printed["predict"]))] == truth
    assert float(re.search(r"Error +([\d.]+)%", printed["eval"])[1]) < 5
    assert capfd.readouterr().out == f"{truth}\n"
