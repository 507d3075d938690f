"""Collect what the overview shows: the paper's entries, the gallery, and a user's latest work."""

import math
import re
from collections import Counter
from typing import Any

from repro.config.schema import is_number
from repro.errors import UserError
from repro.report.headlines import headlines
from repro.report.site import study_address
from repro.report.snapshot import file_version
from repro.report.study_pages import ShownFigure
from repro.report.verdicts import Findings
from repro.runs.store import Run, Store
from repro.studies.sweep import saved_sweeps

LATEST = 10  # how many runs, and how many sweeps, the overview lists
MOST_POINTS = 200  # a longer curve is thinned
CURVES = {"valid/error": "Validation", "train/error": "Training"}
SHELVES = {
    "paper": "The paper's experiments",
    "illustration": "The paper's experiments",
    "technique": "Training techniques",
    "ours": "Our own studies",
}


def entries(studies: dict[str, Findings]) -> list[dict[str, Any]]:
    """Return the entries of the paper's tables as plain values, each with its study's address."""
    rows = []
    for headline in headlines(studies):
        findings = studies[headline.judged.study]
        values = {key: value for key, value in vars(headline).items() if key != "judged"}
        link = {"address": study_address(findings), "is_started": bool(findings.plan.slots)}
        rows.append(values | link)
    return rows


def shelves(figures: list[ShownFigure]) -> dict[str, list[ShownFigure]]:
    """Group figures by the source of their study's first claim, with Figure 2 before Figure 10."""
    groups: dict[str, list[ShownFigure]] = {heading: [] for heading in SHELVES.values()}
    for figure in sorted(figures, key=lambda f: _in_natural_order(f.findings.plan.study.title)):
        source = next((judged.source for judged in figure.findings.judgements), "ours")
        if re.match(r"(Figure|Table) \d", figure.findings.plan.study.title):
            source = "paper"  # the paper may show a figure and claim nothing about it
        groups[SHELVES[source]].append(figure)
    return {heading: group for heading, group in groups.items() if group}


def own_work(store: Store) -> dict[str, Any]:
    """Describe the folder's runs and sweeps, the running and the latest first."""
    runs = store.runs()
    runs.sort(
        key=lambda r: (r.status == "running", file_version(r.folder.path) or ()), reverse=True
    )
    latest, sweeps = runs[:LATEST], saved_sweeps(store)
    sweeps.sort(key=lambda s: file_version(store.record("sweeps", s.name)) or (), reverse=True)
    return {
        "statuses": Counter(run.status for run in runs),
        "latest": latest,
        "own_overrides": _own_overrides(latest),
        "troubles": {run.id: _trouble(run) for run in latest},
        "curve": _curve(runs[0], store) if runs else None,
        "sweeps": [
            {
                "name": sweep.name,
                "is_search": any(point.stage is not None for point in sweep.points),
                "keys": list({key: None for point in sweep.points for key in point.values}),
                "count": len({point.id for point in sweep.points}),
            }
            for sweep in sweeps[:LATEST]
        ],
        "more_sweeps": len(sweeps) > LATEST,
    }


def _own_overrides(runs: list[Run]) -> dict[str, list[str]]:
    """Return the overrides that tell each run from the others, the rarest first."""
    counts = Counter(word for run in runs for word in set(run.overrides))
    return {
        run.id: sorted((w for w in run.overrides if counts[w] < len(runs)), key=counts.__getitem__)
        for run in runs
    }


def _trouble(run: Run) -> str:
    """Say what went wrong with a run, if anything did."""
    if run.blew_up:
        return "Its training loss blew up, but stayed finite."
    return str(run.result.get("message") or run.result.get("saved_network_fault") or "")


def _curve(run: Run, store: Store) -> dict[str, Any] | None:
    """Return the errors of a run's first phase as points in the unit square, with the axes."""
    try:
        rows = run.folder.rows()
    except UserError as error:
        store.skip(str(error))
        return None
    rows = [row for row in rows if row["phase"] == rows[0]["phase"]]
    if (last := len(rows) - 1) < 1:
        return None
    kept = sorted({*range(0, last, math.ceil(last / MOST_POINTS)), last})
    lines = {
        label: points
        for key, label in CURVES.items()
        if (points := [(n / last, rows[n][key]) for n in kept if is_number(rows[n].get(key))])
    }
    if not lines:
        return None
    highest = max(error for points in lines.values() for _, error in points)
    top = next((end for end in (0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 0.8) if highest <= end), 1)
    return {
        "lines": {label: [(x, y / top) for x, y in points] for label, points in lines.items()},
        "top": top,
        "epochs": (rows[0]["epoch"], rows[-1]["epoch"]),
    }


def _in_natural_order(title: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(4), title)
