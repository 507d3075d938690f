"""The manual's examples work. Blocks marked `text` need data or a service, and are left out."""

import re
import shlex
from pathlib import Path

import pytest
from helpers import ROOT, claims

from repro.compose.composer import Composer
from repro.config.paths import CONF

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "page", ["config", "data", "sweeps", "python", "extending", "studies", "techniques"]
)
def test_the_examples_run(repro, page):
    blocks = re.findall(
        r"```(\w+)\n(.*?)```", (ROOT / f"docs/{page}.md").read_text("utf-8"), re.DOTALL
    )
    assert {"sh", "python"} & {language for language, _ in blocks}
    for language, code in blocks:
        if named := re.match(r"# (\S+\.(yaml|py))\n", code):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(code, "utf-8")
        elif language == "python":
            exec(code, {})
        elif language == "sh":
            for line in code.splitlines():
                repro(*shlex.split(line)[1:])
    if page == "extending":
        assert claims()["mish"]["n"] == 3 and claims()["mish"]["verdict"] != "indicative"


def test_the_manual_names_every_shipped_option():
    manual = "".join(path.read_text("utf-8") for path in (ROOT / "docs").glob("*.md"))
    groups = [path.name for path in CONF.iterdir() if path.is_dir() and path.name != "search"]
    assert [
        o for group in groups for o in Composer().options(group) if f"`{o}`" not in manual
    ] == []
