"""The paper's tables with our rows in them, and the scoreboard of all claims."""

from repro.report.formats import Table, to_csv
from repro.report.statistics import range_text
from repro.report.verdicts import Findings, Judgement
from repro.studies.spec import TableRow
from repro.text import percent

OURS = ("Ours", "95% interval", "n", "Verdict")


def study_table(findings: Findings) -> Table:
    rows = []
    for row, judged in _rows(findings):
        ours = _ours(judged) if judged else [""] * len(OURS)
        rows.append(
            [row.method, _source(row), percent(judged.claim.paper if judged else row.error), *ours]
        )
    notes = [
        f"{j.claim.text}: {j.verdict}. {' '.join(j.remarks)}".strip() for j in findings.judgements
    ]
    header = ("Method", "Source", "Paper", *OURS)
    return Table(findings.plan.study.title, header, rows, notes + findings.notes)


def study_csv(findings: Findings) -> str:
    """The same rows, with errors as fractions and nothing rounded."""
    rows: list[list[object]] = []
    for row, judged in _rows(findings):
        cells: list[object] = [row.error, *[None] * 5]
        if judged:
            low, high = judged.ours.interval or (None, None)
            cells = [judged.claim.paper, judged.ours.mean, low, high, judged.ours.n, judged.verdict]
        rows.append([row.method, _source(row), *cells])
    return to_csv(("method", "source", "paper", "mean", "low", "high", "n", "verdict"), rows)


def scoreboard(studies: list[Findings]) -> Table:
    judgements = [judgement for findings in studies for judgement in findings.judgements]
    rows = [[j.claim.id, j.claim.text, percent(j.claim.paper), *_ours(j)] for j in judgements]
    return Table("Claims", ("Id", "Claim", "Paper", *OURS), rows)


def _rows(findings: Findings) -> list[tuple[TableRow, Judgement | None]]:
    """A study without a table of its own gets a row for each claim."""
    study, judged = findings.plan.study, {j.claim.id: j for j in findings.judgements}
    rows = study.table or [TableRow(method=claim.text, claim=claim.id) for claim in study.claims]
    return [(row, judged.get(row.claim or "")) for row in rows]


def _source(row: TableRow) -> str:
    if row.claim:
        return row.citation or "this study"
    return f"quoted: {row.citation}" if row.citation else "quoted"


def _ours(judged: Judgement) -> list[str]:
    ours = judged.ours
    return [percent(ours.mean), range_text(ours.interval), str(ours.n), judged.verdict]
