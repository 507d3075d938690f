"""Build the paper's tables with our rows added, and the scoreboard of all claims."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from repro.config.schema import is_number
from repro.report.formats import Table
from repro.report.labels import INTERVALS, MEANINGS
from repro.report.statistics import Estimate, limits_of, range_text, value_text
from repro.report.trial_results import StudyResults, TrialResult
from repro.report.verdicts import Findings, Judgement
from repro.studies.spec import Column, MeasuredCell, Study, TableRow
from repro.text import percent, printable_lines

OURS = ("Ours", "95% interval", "n", "Verdict")
CSV_KEYS = (
    "method", "source", "paper", "mean", "low", "high", "n", "verdict",
    "label", "quantity", "reference", "caveats",
)  # fmt: skip
# The recipe fixes these measures, so it is no news that they are equal over seeds.
FIXED_MEASURES = ("parameters", "examples_per_epoch", "examples_seen")
PAIRED_NOTE = (
    "A difference is the first run's test error minus the second's, on the same test examples. Its "
    "interval is Tango's score interval for paired proportions. It covers the choice of test "
    "examples and not that of seeds, so it compares these two trained nets and decides no verdict."
)


@dataclass(frozen=True)
class _Cell:
    """A cell's text, with its exact value and interval for the CSV."""

    text: str = ""
    value: Any = None
    low: float | None = None
    high: float | None = None


def tables_of(findings: Findings) -> dict[str, Table]:
    """Build a study's tables, keyed by their file names."""
    arms = arms_table(findings) if findings.plan.study.columns else None
    return {t.name: t for t in (study_table(findings), arms, paired_table(findings)) if t}


def study_table(findings: Findings) -> Table:
    """Build a study's main table. If the study defines none, it has a row for each claim."""
    study, judgements = findings.plan.study, {j.claim.id: j for j in findings.judgements}
    listed = study.table or [TableRow(method=c.text, claim=c.id) for c in study.claims]
    judged = [judgements.get(row.claim or "") for row in listed]
    further = {
        heading: [
            _further_cell(row.columns.get(heading), j, findings.results)
            for row, j in zip(listed, judged, strict=True)
        ]
        for heading in dict.fromkeys(heading for row in listed for heading in row.columns)
    }
    shown = _quoting(listed, judged, further) if study.table else claims_table(findings.judgements)
    exact = [CSV_KEYS, *map(_exact, listed, judged)]
    unlisted = [j for j in findings.judgements if j.claim.id not in shown.claims]
    short_notes = [f"{j.claim.text}: {j.verdict_text}." for j in unlisted]
    short_notes += [note for note in findings.notes if note != study.about]
    return _table(
        shown,
        title=study.title,
        name=findings.plan.name,
        notes=[
            *map(claim_note, findings.judgements),
            *findings.notes,
            *legend(findings.judgements),
        ],
        short_notes=short_notes + legend(findings.judgements),
        exact=_with_columns(exact, list(further.items())),
    )


def claims_table(judgements: Sequence[Judgement], with_ids: bool = False) -> Table:
    """Build a table with a row for each claim. Rivals' numbers get a column of their own."""
    owners = [name for name in ("paper", "rival") if any(j.reference == name for j in judgements)]
    names = ["Id", "Source"] * with_ids + ["Claim", "Quantity"]
    rows = [
        [
            *[j.claim.id, j.source] * with_ids,
            j.claim.text,
            j.quantity,
            *(j.texts[0] if j.reference == owner else "" for owner in owners),
            *_our_cells(j),
        ]
        for j in judgements
    ]
    header = [*names, *map(str.capitalize, owners), *OURS]
    numeric, claims = range(len(names), len(header) - 1), [j.claim.id for j in judgements]
    return _table(Table("Claims", header, rows, name="claims", numeric=numeric, claims=claims))


def scoreboard(studies: list[Findings]) -> Table:
    judgements = [judgement for findings in studies for judgement in findings.judgements]
    return _table(claims_table(judgements, with_ids=True), notes=legend(judgements))


def legend(judgements: Sequence[Judgement]) -> list[str]:
    """Say what these claims' labels mean, and what their intervals cover."""
    labels = {judged.label for judged in judgements}
    notes = [f"{label.capitalize()}: {text}" for label, text in MEANINGS.items() if label in labels]
    return notes + [INTERVALS] * any(judged.ours.interval for judged in judgements)


def _quoting(
    listed: list[TableRow], judged: list[Judgement | None], further: dict[str, list[_Cell]]
) -> Table:
    """Build a table of methods, in which ours stand among those whose errors are only quoted."""
    quantities = [j.quantity if j else "test error" for j in judged]
    columns = {heading: [cell.text for cell in cells] for heading, cells in further.items()}
    is_mixed = len(set(quantities)) > 1
    header = ["Method", "Source", *columns, *["Quantity"] * is_mixed]
    numeric = [2 + n for n, cells in enumerate(further.values()) if _are_numbers(cells)]
    numeric += range(len(header), len(header) + len(OURS))
    header += ["Published" if is_mixed else f"Published {quantities[0]}", *OURS]
    rows = [
        [
            row.method,
            _citation(row),
            *(texts[n] for texts in columns.values()),
            *[quantities[n]] * is_mixed,
            _published(row, j),
            *(_our_cells(j) if j else [""] * len(OURS)),
        ]
        for n, (row, j) in enumerate(zip(listed, judged, strict=True))
    ]
    claims = [j.claim.id if j else None for j in judged]
    return Table("", header, rows, numeric=numeric, claims=claims)


def _published(row: TableRow, judged: Judgement | None) -> str:
    """Return the number published for a row's own method, and never that of its rival."""
    if judged is None or judged.claim.kind == "rival":
        return percent(row.error)
    return judged.texts[0]


def _our_cells(judged: Judgement) -> list[str]:
    return [*judged.texts[1:], str(judged.ours.n), judged.verdict_text]


def _exact(row: TableRow, judged: Judgement | None) -> list[Any]:
    """Return a row's values under CSV_KEYS."""
    names = [row.method, _citation(row)]
    if judged is None:
        return [*names, row.error, *[None] * 6, "test error", "rival", None]
    ours = judged.shown
    numbers = judged.claim.paper, ours.mean, *(ours.interval or (None, None)), ours.n
    words = judged.verdict, judged.label, judged.quantity, judged.reference
    return [*names, *numbers, *words, "; ".join(judged.caveats)]


def claim_note(judged: Judgement) -> str:
    """State a claim with its verdict, and the remarks that explain the verdict."""
    return f"{judged.claim.text}: {judged.verdict_text}. {' '.join(judged.remarks)}".strip()


def _citation(row: TableRow) -> str:
    if row.claim:
        return row.citation or "this study"
    return f"quoted: {row.citation}" if row.citation else "quoted"


def _further_cell(given: Any, judged: Judgement | None, results: StudyResults) -> _Cell:
    """Fill a cell of a further column, with what the study gives or with a measure of our runs."""
    if isinstance(given, MeasuredCell):
        chosen = results.chosen(judged.claim.arm, judged.claim.at).values() if judged else []
        return _measured([r.values.get(given.measure) for r in chosen], given.measure, given.unit)
    if isinstance(given, bool):  # YAML reads a bare yes or no as one
        given = "yes" if given else "no"
    return _Cell() if given is None else _Cell(str(given), given)


def arms_table(findings: Findings) -> Table:
    """Build the table that has a row for each trained arm, with the study's `columns`."""
    study, results = findings.plan.study, findings.results
    arms = study.trained_arms
    columns = [(c.label, [_arm_cell(c, name, results) for name in arms]) for c in study.columns]
    blown = [sum(bool(r.run and r.run.blew_up) for r in results.chosen(a).values()) for a in arms]
    rows = [
        [
            arm.label + f" (loss blew up in {blown[n]} run(s))" * bool(blown[n]),
            *(cells[n].text for _, cells in columns),
        ]
        for n, arm in enumerate(arms.values())
    ]
    marks = [("blew_up", [_Cell(value=count) for count in blown])] * any(blown)
    has_intervals = any(cell.low is not None for _, cells in columns for cell in cells)
    notes = ["Brackets give 95% intervals over seeds."] * has_intervals
    if findings.plan.changes:
        notes.append(f"Not the study's own recipe: {', '.join(findings.plan.changes)}.")
    table = Table(
        f"{study.title}, model by model",
        ["Model", *(heading for heading, _ in columns)],
        rows,
        notes,
        _with_columns([["Model"], *([arm.label] for arm in arms.values())], columns, marks),
        name=f"{findings.plan.name}_arms",
        numeric=range(1, len(columns) + 1),
    )
    return _table(table)


def _arm_cell(column: Column, arm: str, results: StudyResults) -> _Cell:
    if column.measure is None:
        return _Cell(value_text(column.paper.get(arm), column.unit), column.paper.get(arm))
    chosen = sorted(results.chosen(arm).values(), key=lambda result: result.valid_error)
    values = [v for result in chosen if (v := result.values.get(column.measure)) is not None]
    return _measured(values[:1] if column.seeds == "best" else values, column.measure, column.unit)


def _measured(values: list[Any], measure: str, unit: str) -> _Cell:
    """Sum up a measure over seeds, as its mean with the interval in brackets."""
    values = [value for value in values if value is not None]
    if not values or not is_number(values[0]):
        return _Cell(values[0], values[0]) if values and isinstance(values[0], str) else _Cell()
    ours = Estimate.of(values).within(limits_of(values, measure, unit))
    mean = values[0] if ours.is_tied else ours.mean
    if ours.interval is None or (ours.is_tied and measure in FIXED_MEASURES):
        return _Cell(value_text(mean, unit), mean)
    return _Cell(f"{value_text(mean, unit)} ({ours.interval_text(unit)})", mean, *ours.interval)


def _are_numbers(cells: list[_Cell]) -> bool:
    return all(cell.value is None or is_number(cell.value) for cell in cells)


def _with_columns(
    exact: Sequence[Sequence[Any]], *groups: list[tuple[str, list[_Cell]]]
) -> list[list[Any]]:
    """Append columns to a CSV's header and rows. A group's intervals follow all of its values."""
    added: list[list[Any]] = []
    for columns in groups:
        added += [[heading, *(cell.value for cell in cells)] for heading, cells in columns]
        added += [
            [f"{heading}, {end}", *(getattr(cell, end) for cell in cells)]
            for heading, cells in columns
            if any(cell.low is not None for cell in cells)
            for end in ("low", "high")
        ]
    return [[*row, *(column[n] for column in added)] for n, row in enumerate(exact)]


def paired_table(findings: Findings) -> Table | None:
    """Build a table of the pairs of runs that the claims compare, or None if there are none."""
    study, rows, exact = findings.plan.study, [], []
    for pair in (pair for judged in findings.judgements for pair in judged.paired):
        models = [_model(result, study) for result in (pair.first, pair.second)]
        counts = pair.first.trial.seed, pair.only_first_wrong, pair.only_second_wrong
        row = [*models, *map(str, counts), percent(pair.difference), range_text(pair.interval)]
        if row not in rows:  # two claims may compare the same runs
            rows.append(row)
            exact.append([*models, *counts, pair.examples, pair.difference, *pair.interval])
    if not rows:
        return None
    header = ["First", "Second", "Seed", "Only the first wrong", "Only the second wrong"]
    header += ["Difference in test error", "Paired 95% interval"]
    keys = ["first", "second", "seed", "only_first_wrong", "only_second_wrong", "examples"]
    exact.insert(0, [*keys, "difference", "low", "high"])
    table = Table(f"{study.title}, run against run", header, rows, [PAIRED_NOTE], exact)
    return _table(table, name=f"{findings.plan.name}_paired", numeric=range(2, len(header)))


def _model(result: TrialResult, study: Study) -> str:
    """Return the arm's label, with the trial's setting if the arm varies one."""
    arm = study.arms[result.trial.arm]
    label = f"{arm.label} at {result.at}" if arm.vary else arm.label
    return f"{label} (loss blew up)" if result.run and result.run.blew_up else label


def _table(table: Table, **changes: Any) -> Table:
    """Finish a table, with its control characters escaped, since a study may be someone else's."""
    parts = {part.name: getattr(table, part.name) for part in fields(table)} | changes
    return Table(**{name: v if name == "claims" else _escaped(v) for name, v in parts.items()})


def _escaped(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(_escaped, value))
    return printable_lines(value) if isinstance(value, str) else value
