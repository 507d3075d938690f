"""Format a table as Markdown, LaTeX or CSV, escaping the cells so that they stay plain text."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from repro.report.latex import latex_table
from repro.text import columns, printable


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = field(default_factory=list)
    exact: Sequence[Sequence[object]] = ()  # a header and rows with nothing rounded, for the CSV
    name: str = ""  # the stem of its files, and its label in LaTeX
    numeric: Collection[int] = ()  # the columns that hold numbers
    claims: Sequence[str | None] = ()  # the id of each row's claim, if it shows claims
    short_notes: Sequence[str] | None = None  # in place of the notes, where space is scarce

    def csv(self) -> str:
        header, *rows = self.exact or (self.header, *self.rows)
        return to_csv(header, rows)

    def text(self) -> str:
        body = columns(self.header, self.rows) if self.rows else ""
        return "\n\n".join(filter(None, [self.title, body, "\n".join(self.notes)]))

    def markdown(self) -> str:
        title, table = f"**{_markdown(self.title)}**", markdown_table(self.header, self.rows)
        return "\n\n".join([title, table, markdown_list(self.notes)]).rstrip() + "\n"

    def latex(self) -> str:
        """Format the table as LaTeX. The document needs the booktabs package."""
        notes = self.notes if self.short_notes is None else self.short_notes
        return latex_table(self.title, self.name, self.header, self.rows, notes, self.numeric)


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = (" | ".join(map(_markdown, row)) for row in (header, ["---"] * len(header), *rows))
    return "\n".join(f"| {line} |" for line in lines)


def markdown_list(items: Sequence[str]) -> str:
    return "\n".join(f"- {_markdown(item)}" for item in items)


def to_csv(header: Sequence[object], rows: Sequence[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in (header, *rows))
    return text.getvalue()


def _inert(cell: object) -> object:
    """Escape control characters, and quote text that a spreadsheet would run as a formula."""
    if not isinstance(cell, str):
        return cell
    text = re.sub(r"[^\t\r\n]+", lambda part: printable(part[0]), cell)
    return f"'{text}" if re.match(r"\s*[=+\-@]|[\t\r]", text) else text


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*|<>\[\]&$~]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))
