"""The manual's examples work. Blocks marked `text` need data or a service, and are left out."""

import re
import shlex
from pathlib import Path

import pytest
from helpers import ROOT

from repro.cli.compose import Composer
from repro.cli.paths import CONF

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("page", ["config", "data", "sweeps", "python"])
def test_the_examples_run(repro, page):
    blocks = re.findall(
        r"```(\w+)\n(.*?)```", (ROOT / f"docs/{page}.md").read_text("utf-8"), re.DOTALL
    )
    assert {"sh", "python"} & {language for language, _ in blocks}
    for language, code in blocks:
        if language == "python":
            exec(code, {})
        elif language == "yaml":  # its first line names the file
            path = Path(code.splitlines()[0].removeprefix("# "))
            path.parent.mkdir(parents=True)
            path.write_text(code)
        elif language == "sh":
            for line in code.splitlines():
                repro(*shlex.split(line)[1:])


def test_the_manual_names_every_shipped_option():
    manual = "".join(path.read_text("utf-8") for path in (ROOT / "docs").glob("*.md"))
    groups = [path.name for path in CONF.iterdir() if path.is_dir() and path.name != "search"]
    assert [
        o for group in groups for o in Composer().options(group) if f"`{o}`" not in manual
    ] == []
