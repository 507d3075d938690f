"""Reads examples out of the manual."""

import re

from helpers import ROOT


def blocks_under(page, heading):
    """The code blocks of one section of a page."""
    text = (ROOT / f"docs/{page}.md").read_text("utf-8")
    section = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)
