"""Lay a table out in LaTeX so that it fits an `article` page, with only the booktabs package.

Columns of text wrap. A table that is still too wide is set in parts, each of which repeats the
first column, and one that is too long goes on in a further float. All widths are in em.
"""

import math
import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from repro.report.latex_text import escape, least_width, width

# What an `article` page holds in \footnotesize, with a 10, 11 or 12 pt font.
PAGE_WIDTH = 38.5
PAGE_LINES = 42
GAP = 0.8  # between two columns
READABLE = 7.0  # a column of sentences is no narrower than this
LONGEST_NOTE = 1500  # characters; a longer note may be split between floats


@dataclass(frozen=True)
class _Column:
    cells: Sequence[str]  # the heading comes first
    is_numeric: bool

    @property
    def natural(self) -> float:
        """The width at which nothing wraps."""
        return max(map(width, self.cells))

    @property
    def least(self) -> float:
        """The width at which no word sticks out, and sentences can still be read."""
        return max(*map(least_width, self.cells), min(self.typical / 3, READABLE))

    @property
    def typical(self) -> float:
        """The mean width of the cells under the heading that are not empty."""
        widths = [width(cell) for cell in self.cells[1:] if cell]
        return sum(widths) / max(len(widths), 1)


def latex_table(
    title: str,
    name: str,
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    notes: Sequence[str],
    numeric: Collection[int],
) -> str:
    """Write a table as one float, or as several with the same number if a page cannot hold it."""
    columns = [
        _Column(cells, n in numeric) for n, cells in enumerate(zip(header, *rows, strict=True))
    ]
    caption = escape(_caption(title), PAGE_WIDTH / 3)
    room = max(PAGE_LINES - _lines(title, PAGE_WIDTH * 0.7), PAGE_LINES // 2)
    blocks = [block for part in _parts(columns) for block in _tabulars(part, room)]
    for note in textwrap.wrap(" ".join(notes), LONGEST_NOTE, break_on_hyphens=False):
        text = escape(note, PAGE_WIDTH / 2)
        blocks.append((rf"{{\raggedright {text}\par}}", _lines(note, PAGE_WIDTH)))

    floats = []
    for n, texts in enumerate(_pages(blocks, room)):
        label = rf"\label{{tab:{re.sub(r'[^A-Za-z0-9_.-]', _hex, name or 'table')}}}"
        heading = [rf"\caption{{{caption}}}", label]
        if n:
            heading = [r"\addtocounter{table}{-1}", rf"\caption[]{{{caption} (continued)}}"]
        lines = [r"\begin{table}[htbp]", r"\centering", *heading, r"\smallskip\footnotesize"]
        lines += [rf"\setlength{{\tabcolsep}}{{{GAP / 2:g}em}}", "\n\\par\\medskip\n".join(texts)]
        floats.append("\n".join([*lines, r"\end{table}", ""]))
    return "% Needs \\usepackage{booktabs}.\n" + "\n".join(floats)


def _caption(title: str) -> str:
    """Drop the number from a title such as "Table 1: MNIST", since LaTeX puts its own there."""
    if not (match := re.fullmatch(r"(Table|Figure|Section) (\d+): +(\S)(.*)", title, re.DOTALL)):
        return title
    kind, number, first, rest = match.groups()
    return first.upper() + rest + f" (the paper's {kind} {number})" * (kind != "Table")


def _hex(match: re.Match[str]) -> str:
    return f"-{ord(match[0]):x}"


def _parts(columns: list[_Column]) -> list[list[_Column]]:
    """Group the columns into parts that each fit the page and start with the first column."""
    parts = [[columns[0]]]
    for column in columns[1:]:
        wider = [*parts[-1], column]
        if len(wider) > 2 and sum(c.least for c in wider) > _room(wider):
            parts.append([columns[0]])
        parts[-1].append(column)
    return parts


def _room(columns: list[_Column]) -> float:
    return PAGE_WIDTH - GAP * (len(columns) - 1)


def _widths(columns: list[_Column]) -> list[float]:
    """Share the page's width out. The columns that wrap the most are widened first."""
    widths, natural = [c.least for c in columns], [c.natural for c in columns]
    # A number and its interval are much easier to read on one line.
    need = [c.typical * (2 if c.is_numeric else 1) for c in columns]
    body = [max(map(width, c.cells[1:]), default=0) for c in columns]
    for limits in (body, natural):  # headings come last
        while (spare := _room(columns) - sum(widths)) > 0.01:
            if not (narrow := [n for n, limit in enumerate(limits) if widths[n] < limit]):
                break
            n = max(narrow, key=lambda n: need[n] / widths[n])
            widths[n] = min(widths[n] + min(spare, 0.25), limits[n])
    return widths


def _tabulars(columns: list[_Column], room: int) -> Iterator[tuple[str, float]]:
    """Write columns as tabulars of at most `room` lines, and yield each with its height."""
    widths = _widths(columns)
    wraps = [given < column.natural for column, given in zip(columns, widths, strict=True)]
    # The columns that wrap share what the others leave of the document's own line.
    shared = sum(given for given, wrap in zip(widths, wraps, strict=True) if wrap)
    taken = sum(widths) - shared + GAP * (len(columns) - 1)
    kinds, starts = [], []
    for column, given, wrap in zip(columns, widths, wraps, strict=True):
        if wrap:
            share = math.floor(1000 * given / shared) / 1000
            kinds.append(rf"p{{{share:g}\dimexpr\linewidth-{taken + 0.1:.1f}em\relax}}")
            starts.append(r"\raggedleft " if column.is_numeric else r"\raggedright ")
        else:
            kinds.append("r" if column.is_numeric else "l")
            starts.append("")

    def row(cells: Sequence[str]) -> tuple[str, float]:
        parts = list(map(_cell_parts, cells, columns, widths))
        texts = [
            s + r"\\ ".join(map(escape, p)) if any(p) else ""
            for s, p in zip(starts, parts, strict=True)
        ]
        height = max(sum(_lines(part, w) for part in p) for p, w in zip(parts, widths, strict=True))
        end = r" \tabularnewline" if wraps[-1] else r" \\"  # \raggedright takes \\ for itself
        return " & ".join(texts) + end, height

    (header, height), *rows = map(row, zip(*(column.cells for column in columns), strict=True))
    between = "\n"
    if any(lines > 1 for _, lines in rows):
        between, rows = "\n\\addlinespace[2pt]\n", [(text, lines + 0.25) for text, lines in rows]
    heights = iter(lines for _, lines in rows)
    for texts in _pages(rows, room - height - 2):
        lines = [rf"\begin{{tabular}}{{@{{}}{''.join(kinds)}@{{}}}}", r"\toprule", header]
        lines += [r"\midrule", between.join(texts), r"\bottomrule", r"\end{tabular}"]
        yield "\n".join(filter(None, lines)), height + 2 + sum(next(heights) for _ in texts)


def _cell_parts(text: str, column: _Column, room: float) -> list[str]:
    """Put a number's interval, which is in brackets, on its own line if both do not fit on one."""
    return re.split(r" (?=\()", text) if column.is_numeric and width(text) > room else [text]


def _lines(text: str, room: float) -> int:
    """Estimate how many lines text takes in a column."""
    lines, line = 1, ""
    for word in text.split():
        if line and width(f"{line} {word}") > room:
            lines, line = lines + 1, ""
        lines += int(width(word) // (room + 0.01))
        line = f"{line} {word}"
    return lines


def _pages(blocks: Sequence[tuple[str, float]], room: float) -> list[list[str]]:
    """Group texts of given heights, in order, so that no group is higher than `room`."""
    pages: list[list[str]] = [[]]
    used = 0.0
    for text, height in blocks:
        if pages[-1] and used + height > room:
            pages.append([])
            used = 0
        pages[-1].append(text)
        used += height
    return pages
