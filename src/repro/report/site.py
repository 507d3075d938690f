"""Render the report's templates into a folder of pages."""

import functools
import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from repro.files import write_file
from repro.report import labels
from repro.report.verdicts import Findings
from repro.text import duration, percent, printable_lines


@dataclass(frozen=True)
class Site:
    """A folder of pages, which shows either a user's results or the project's."""

    folder: Path
    is_published: bool = False
    has_published: bool = False  # whether the project's pages are in `published/`
    is_nested: bool = False  # whether this folder is that `published/`

    def page(self, path: str, template: str, here: str = "", **values: Any) -> None:
        """Render a template to `path`. `here` names the tab that the page belongs to."""
        frame = vars(self) | {"root": "../" * path.count("/"), "here": here}
        self.file(path, _environment().get_template(template).render(frame | values))

    def file(self, path: str, text: str) -> None:
        """Write a file, unless it has this text already."""
        with suppress(OSError):
            if (self.folder / path).read_bytes() == text.encode():
                return
        write_file(self.folder / path, text)


def study_address(findings: Findings) -> str:
    """Return a study's address from the top of its report. One that was never run has no page."""
    name = quote(findings.plan.name, safe="")
    return f"studies/{name}.html" if findings.plan.slots else f"claims.html#study-{name}"


def study_command(findings: Findings) -> str:
    return findings.plan.command or shlex.join(["repro", "study", findings.plan.name])


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("repro.report", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable_lines(value) if type(value) is str else value,
    )
    environment.filters |= {
        "address": study_address,
        "command": study_command,
        "duration": duration,
        "percent": percent,
    }
    environment.globals |= {
        "INTERVALS": labels.INTERVALS,
        "MEANINGS": labels.MEANINGS,
        "SOURCES": labels.SOURCES,
    }
    return environment
