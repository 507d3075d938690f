"""Read the header and the cells of a CSV file, as spreadsheets, R and pandas save it."""

import csv
import itertools
import json
import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import mode
from typing import Any, TextIO

import numpy as np
import pandas as pd

from repro.data.formats import cells
from repro.data.notes import counted, notes, some
from repro.errors import UserError

MAX_BYTES = 2**31
MAX_COLUMNS = 2**18  # enough for the pixels of the largest image
_SAMPLE = 50  # lines, from which the delimiter and the header are found


class CsvFile:
    """A table with a header. `names` maps each named column to its position.

    An index, which R and pandas write before the named columns, has the name "".
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path}: is over the limit of {MAX_BYTES:,} bytes. Use fewer rows.")
        with self._open() as file:
            lines = list(itertools.islice(file, _SAMPLE))
            self._delimiter = _delimiter(lines)
            reader = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True)
            numbered = [(reader.line_num, row) for row in reader]
        rows = {line: row for line, row in numbered if _filled(row)}
        if len(rows) < 2:
            raise UserError(f"{path}: needs a row of column names, and rows of data below it.")
        self._width = max(map(len, rows.values()))
        if self._width > MAX_COLUMNS:
            raise UserError(f"{path}: has {self._width:,} columns. The limit is {MAX_COLUMNS:,}.")

        # A title above the header fills few of the columns.
        usual = mode(map(_filled, reversed(rows.values())))
        self._header = next(
            line
            for line, row in rows.items()
            if _filled(row) >= max(usual / 2 + 0.5, min(usual, 2))
        )
        if self._header > min(rows):
            notes.info("%s: skipped the text above the header, on line %d.", path, self._header)
        header = [clean(name) for name in rows[self._header]]
        if _has_row_names(header, [row for line, row in rows.items() if line > self._header]):
            header.insert(0, "")
        if twice := [name for name, count in Counter(header).items() if name and count > 1]:
            raise UserError(
                f"{path}: line {self._header} is read as the header, and has '{twice[0]}' more "
                "than once. Give every column a name of its own."
            )
        self.names = {name: position for position, name in enumerate(header) if name}
        if first := min(self.names.values()):
            self.names = {"": first - 1} | self.names

    def find(self, wanted: Sequence[str]) -> dict[str, str]:
        """Map each wanted name that the file has to the file's own spelling of it.

        Case and punctuation may differ, as when R turns "petal width" into "petal.width".
        """
        others = self.names.keys() - set(wanted)
        counts = Counter(map(_key, others)) + Counter(map(_key, set(wanted) - self.names.keys()))
        loose = {_key(name): name for name in others if counts[_key(name)] == 2 and _key(name)}
        found = {name: name if name in self.names else loose.get(_key(name)) for name in wanted}
        return {name: own for name, own in found.items() if own is not None}

    def describe_header(self) -> str:
        named = [name for name in self.names if name]
        if sum(bool(cells.readings(name)) for name in named) > len(named) / 2:
            return f"Line {self._header} holds numbers, so the file seems to lack a header."
        return f"Its columns are {some([repr(name) for name in named], 12)}."

    def read(
        self, numbers: Sequence[str], ignored: Sequence[str] | None = None
    ) -> tuple[np.ndarray, pd.DataFrame]:
        """Read the columns `numbers` as float32, and the others as text, by name and line number.

        Blank rows are left out. If `ignored` is given, errors suggest adding to `dataset.ignore`.
        """
        positions = [self.names[name] for name in numbers]
        frame = self._frame(dict.fromkeys(set(range(self._width)) - set(positions), str))
        frame = frame[frame.notna().any(axis=1)]
        if frame.empty:
            raise UserError(f"{self.path}: has no rows below its header, on line {self._header}.")
        self._refuse_unnamed(frame)

        values = frame[positions].set_axis(list(numbers), axis=1)
        if odd := [name for name, dtype in values.dtypes.items() if dtype.kind not in "biuf"]:
            self._refuse_text(values[odd], ignored)
            values = self._parse(self._frame(str).loc[frame.index, positions], numbers)
        with np.errstate(over="ignore"):
            x = np.ascontiguousarray(values.to_numpy(np.float64), np.float32)
        self._refuse_gaps(x, values, ignored)
        others = {name: position for name, position in self.names.items() if name not in values}
        return x, pd.DataFrame({n: frame[p].fillna("") for n, p in others.items()}, frame.index)

    @property
    def _usual_mark(self) -> str:
        """Spreadsheets separate cells with semicolons where numbers have decimal commas."""
        return "," if self._delimiter == ";" else "."

    def _frame(self, dtype: Any) -> pd.DataFrame:
        """Read what is below the header. Only an empty cell is NaN, so that NA can be a label."""
        with self._open() as file:
            for _ in range(self._header):
                file.readline()
            frame = pd.read_csv(
                file,
                sep=self._delimiter,
                decimal=self._usual_mark,
                names=range(self._width),
                index_col=False,
                dtype=dtype,
                keep_default_na=False,
                na_values=[""],
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
            )
        return frame.set_axis(frame.index + self._header + 1)

    def _parse(self, text: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
        codes, distinct = pd.factorize(text.fillna("").to_numpy(object).ravel())
        try:
            numbers = np.array(cells.to_numbers(distinct, self._usual_mark))
        except cells.Ambiguous as error:
            row, column = np.argwhere(text.to_numpy(object) == error.args[0])[0]
            raise UserError(
                f"{self.path}: line {text.index[row]} has {error} in the column '{names[column]}', "
                "where the mark may separate decimals or thousands. Save the numbers with decimal "
                "points, no thousands separators, and commas between the cells."
            ) from error
        return pd.DataFrame(numbers[codes].reshape(text.shape), text.index, list(names))

    def _refuse_unnamed(self, frame: pd.DataFrame) -> None:
        unnamed = frame.drop(columns=list(self.names.values())).notna()
        if unnamed.any(axis=None):
            row, column = np.argwhere(unnamed.to_numpy())[0]
            raise UserError(
                f"{self.path}: line {frame.index[row]} has a value in column "
                f"{unnamed.columns[column] + 1}, which has no name on line {self._header}. Name "
                f"that column, or put quotes around cells that hold a {self._delimiter!r}."
            )

    def _refuse_text(self, values: pd.DataFrame, ignored: Sequence[str] | None) -> None:
        places = {}
        for name, column in values.items():
            for line, cell in column.dropna().drop_duplicates().astype(str).items():
                if not cells.readings(cell) and not cells.is_missing(cell):
                    places[name] = f"'{name}' has {cell[:40]!r} on line {line}"
                    break
        if places:
            raise UserError(
                f"{self.path}: features must be numbers, but the column {some([*places.values()])}"
                ". Remove units and notes, and turn categories into columns of 0 and 1, as "
                "pandas.get_dummies does." + _ignoring(list(places), ignored)
            )

    def _refuse_gaps(
        self, x: np.ndarray, values: pd.DataFrame, ignored: Sequence[str] | None
    ) -> None:
        if np.isfinite(x).all():
            return
        missing = np.isnan(x).any()
        bad = np.isnan(x) if missing else np.isinf(x)
        row, column = np.unravel_index(bad.argmax(), bad.shape)
        fault = "a missing value" if missing else "a number that is infinite or beyond 3e38"
        rows = int(bad.any(1).sum())
        raise UserError(
            f"{self.path}: line {values.index[row]} has {fault} in the column "
            f"'{values.columns[column]}'. Correct it, or remove the row."
            + f" In all, {counted(rows, 'row')} of {len(x):,} have one." * (rows > 1)
            + _ignoring(list(values.columns[bad.any(0)]), ignored)
        )

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        try:
            with self.path.open(encoding="utf-8-sig") as file:
                yield file
        except UnicodeDecodeError as error:
            raise UserError(f"{self.path}: is not text in UTF-8. Save it as CSV UTF-8.") from error
        except (csv.Error, pd.errors.ParserError) as error:
            # pandas counts from below the header.
            cause = re.sub(
                r"(?<=in line )\d+", lambda n: str(int(n[0]) + self._header), str(error).strip()
            )
            raise UserError(
                f"{self.path}: is not a CSV table ({cause}). Give every row as many cells as the "
                "header, and close every quote."
            ) from error


def clean(text: str) -> str:
    """Remove what cannot be seen in a name or a label: outer spaces, and how accents are coded."""
    return unicodedata.normalize("NFC", text).strip()


def _delimiter(lines: list[str]) -> str:
    """Choose the character that splits the most lines into the same number of cells."""

    def agreeing(delimiter: str) -> int:
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        widths = Counter(len(row) for row in rows if _filled(row))
        return next((count for width, count in widths.most_common(1) if width > 1), 0)

    best = max("\t;|,", key=agreeing)  # a comma loses a tie, since it may be a decimal mark
    return best if agreeing(best) else " " if agreeing(" ") else ","


def _has_row_names(header: list[str], rows: list[list[str]]) -> bool:
    """Whether each row starts with a name that has no header cell, as from R's write.table."""
    longer = all(len(row) == len(header) + 1 for row in rows) and any(row[-1] for row in rows)
    names = {row[0] for row in rows if not re.fullmatch(r"-?\d*[.,]\d+", row[0])}
    return longer and len(names) == len(rows)


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _ignoring(names: list[Any], ignored: Sequence[str] | None) -> str:
    """Suggest the override that leaves these columns out, as well as those that are already."""
    if ignored is None or len(names) > 20:
        return ""
    listed = json.dumps([*ignored, *names], ensure_ascii=False, separators=(",", ":"))
    override = f"dataset.ignore={listed}"
    return (
        f" To train without {'them' if names[1:] else 'the column'}, give {shlex.quote(override)}"
    )
