"""Build the paper's tables with our rows added, and the scoreboard of all claims."""

from typing import Any

from repro.config.schema import is_number
from repro.report.formats import Table
from repro.report.statistics import Estimate, range_text, value_text
from repro.report.trial_results import StudyResults, TrialResult
from repro.report.verdicts import Findings, Judgement
from repro.studies.spec import Column, Study, TableRow
from repro.text import percent, printable_lines

OURS = ("Paper", "Ours", "95% interval", "n", "Verdict")
PAIRED_NOTE = (
    "A difference is the first run's test error minus the second's, on the same test examples. Its "
    "interval is Tango's score interval for paired proportions. It covers the choice of test "
    "examples and not that of seeds, so it compares these two trained nets and decides no verdict."
)


def tables_of(findings: Findings) -> dict[str, Table]:
    """Build a study's tables, keyed by their file names."""
    name = findings.plan.name
    arms = {f"{name}_arms": arms_table(findings)} if findings.plan.study.columns else {}
    paired = paired_table(findings)
    return {name: study_table(findings)} | arms | ({f"{name}_paired": paired} if paired else {})


def study_table(findings: Findings) -> Table:
    """Build a study's main table. If the study defines none, it has a row for each claim."""
    study, judgements = findings.plan.study, {j.claim.id: j for j in findings.judgements}
    rows, exact = [], []
    for row in study.table or [TableRow(method=c.text, claim=c.id) for c in study.claims]:
        names = [row.method, _source(row)]
        if judged := judgements.get(row.claim or ""):
            ours = judged.ours
            rows.append([*names, *cells(judged)])
            numbers = judged.claim.paper, ours.mean, *(ours.interval or (None, None)), ours.n
            exact.append([*names, *numbers, judged.verdict])
        else:
            rows.append([*names, percent(row.error), *[""] * 4])
            exact.append([*names, row.error, *[None] * 5])
    notes = [
        f"{j.claim.text}: {j.verdict}. {' '.join(j.remarks)}".strip() for j in findings.judgements
    ]
    header = ["Method", "Source", *OURS]
    if not study.table:
        header, rows = ["Claim", *OURS], [[row[0], *row[2:]] for row in rows]
    exact.insert(0, ["method", "source", "paper", "mean", "low", "high", "n", "verdict"])
    return _table(study.title, header, rows, notes + findings.notes, exact)


def arms_table(findings: Findings) -> Table:
    """Build the table that has a row for each trained arm, with the study's `columns`."""
    study = findings.plan.study
    header, rows, exact = ["Model", *(column.label for column in study.columns)], [], []
    for name, arm in study.trained_arms.items():
        summaries = [_summarise(column, name, findings.results) for column in study.columns]
        rows.append([arm.label, *(text for _, text in summaries)])
        exact.append([arm.label, *(value for value, _ in summaries)])
    notes = ["Brackets give 95% intervals over seeds."] * ("(" in str([row[1:] for row in rows]))
    return _table(f"{study.title}, model by model", header, rows, notes, [header, *exact])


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
    return _table(f"{study.title}, run against run", header, rows, [PAIRED_NOTE], exact)


def _model(result: TrialResult, study: Study) -> str:
    """Return the arm's label, with the trial's setting if the arm varies one."""
    arm = study.arms[result.trial.arm]
    return f"{arm.label} at {result.at}" if arm.vary else arm.label


def scoreboard(studies: list[Findings]) -> Table:
    judgements = [judgement for findings in studies for judgement in findings.judgements]
    rows = [[j.claim.id, j.claim.text, *cells(j)] for j in judgements]
    return _table("Claims", ("Id", "Claim", *OURS), rows)


def _table(*parts: Any) -> Table:
    """Make a table with its control characters escaped, since a study may be someone else's."""
    return Table(*map(_escaped, parts))


def _escaped(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(_escaped, value))
    return printable_lines(value) if isinstance(value, str) else value


def _summarise(column: Column, arm: str, results: StudyResults) -> tuple[Any, str]:
    """Return a cell's exact value and its text."""
    if column.measure is None:
        return column.paper.get(arm), value_text(column.paper.get(arm), column.unit)
    chosen = sorted(results.chosen(arm).values(), key=lambda result: result.valid_error)
    values = [v for result in chosen if (v := result.values.get(column.measure)) is not None]
    values = values[:1] if column.seeds == "best" else values
    if not values or not is_number(values[0]):
        return (text := values[0] if values and isinstance(values[0], str) else ""), text
    ours = Estimate.of(values if len(set(values)) > 1 else values[:1])
    interval = f" ({range_text(ours.interval, column.unit)})" if ours.interval else ""
    return ours.mean, value_text(ours.mean, column.unit) + interval


def _source(row: TableRow) -> str:
    if row.claim:
        return row.citation or "this study"
    return f"quoted: {row.citation}" if row.citation else "quoted"


def cells(judged: Judgement) -> list[str]:
    return [*judged.texts, str(judged.ours.n), judged.verdict]
