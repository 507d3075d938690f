"""Read numbers from a table's cells, whether they have decimal points or decimal commas."""

import re
from collections.abc import Sequence

_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "."}
_BOOLEANS = {"true": 1.0, "false": 0.0}
_SPACES = " '’\xa0\u202f"  # these separate thousands, whatever the decimal mark is
_GRAMMARS = {
    mark: re.compile(
        rf"[+-]?(?=[.,]?\d)([1-9]\d{{0,2}}([{other}{_SPACES}]\d{{3}})+|\d*)([{mark}]\d*)?"
        r"(e[+-]?\d+)?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}


class Ambiguous(ValueError):
    """Nothing tells whether the mark in a cell such as 1,234 is a decimal mark."""


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in _MISSING


def readings(cell: str) -> dict[str, float]:
    """Give the cell's value under each decimal mark that fits it. For text, none does."""
    text = cell.strip().lower().replace("−", "-")
    if text in _BOOLEANS:
        return dict.fromkeys(_GRAMMARS, _BOOLEANS[text])
    return {
        mark: float(re.sub(rf"[^\de+\-{mark}]", "", text).replace(",", "."))
        for mark, grammar in _GRAMMARS.items()
        if grammar.fullmatch(text)
    }


def to_numbers(cells: Sequence[str], usual_mark: str) -> list[float]:
    """Convert a table's cells. One that is no number becomes NaN.

    A cell such as 1,234 takes the decimal mark that the other cells show. If they show none, its
    mark must be `usual_mark`, or else Ambiguous is raised with the cell.
    """
    found = [readings(cell) for cell in cells]
    shown = {mark for values in found if len(values) == 1 for mark in values}
    numbers = []
    for cell, values in zip(cells, found, strict=True):
        if len(set(values.values())) < 2:
            numbers.append(next(iter(values.values()), float("nan")))
        elif len(shown) == 1:
            numbers.append(values[min(shown)])
        elif not shown and usual_mark in cell:
            numbers.append(values[usual_mark])
        else:
            raise Ambiguous(cell)
    return numbers
