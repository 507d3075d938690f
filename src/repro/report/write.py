"""Write OUTPUT_DIR/report/: the page, claims.json, the tables and the figures."""

import base64
import shlex
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from repro.files import write_file, write_json
from repro.report.explorer import explorer_data
from repro.report.figure_cache import matplotlib_version, update_figures
from repro.report.tables import tables_of
from repro.report.verdicts import Findings
from repro.runs.identity import digest
from repro.runs.store import Run, Store
from repro.studies.plan import Plan, saved_plans
from repro.studies.spec import Study


@dataclass(frozen=True)
class Report:
    page: Path
    studies: dict[str, Findings]
    published_page: Path | None = None


class _Snapshot(Store):
    """A store that reads each run once, however many studies and pages show it."""

    def __init__(self, store: Store) -> None:
        super().__init__(store.root)
        self.skipped = store.skipped
        self._runs: dict[str, Run | None] = {}

    def run(self, run_id: str) -> Run | None:
        if run_id not in self._runs:
            self._runs[run_id] = super().run(run_id)
        return self._runs[run_id]


def findings_in(store: Store, known: dict[str, Study]) -> dict[str, Findings]:
    """Judge every study in the store. A `known` study that was never started appears as not run."""
    plans = {name: Plan(name=name, study=study) for name, study in known.items()}
    return {name: Findings.of(plan, store) for name, plan in (plans | saved_plans(store)).items()}


def claims_of(studies: dict[str, Findings]) -> list[dict[str, Any]]:
    return [judged.summary() for findings in studies.values() for judged in findings.judgements]


def write_report(store: Store, known: dict[str, Study]) -> Report:
    """Write the report of an output folder.

    If the folder holds published results, they get a report of their own in `published/`, and the
    main page shows their scoreboard too.
    """
    store, published = _Snapshot(store), _Snapshot(store.published)
    folder = store.root / "report"
    studies, theirs, their_page = findings_in(store, known), {}, None
    if published.records("studies"):
        theirs, their_page = findings_in(published, known), folder / "published/index.html"
        stamp = their_page.with_name(f".{_stamp(published, theirs)}")
        if not (stamp.exists() and their_page.exists()):
            _write(their_page.parent, published, theirs, is_published=True)
            for earlier in their_page.parent.glob(".stamp-*"):
                earlier.unlink(missing_ok=True)
            write_file(stamp, "")
    _write(folder, store, studies, published=theirs)
    return Report(folder / "index.html", studies, their_page)


def _stamp(store: Store, studies: dict[str, Findings]) -> str:
    """Return a name that changes whenever the results or the code that shows them change."""
    files = [*store.root.rglob("*.json*"), *Path(__file__).parent.rglob("*.*")]
    times = [(str(f), f.stat().st_mtime_ns) for f in sorted(files) if f.suffix != ".pyc"]
    return f"stamp-{digest([times, claims_of(studies), matplotlib_version()])}"


def _write(
    folder: Path,
    store: Store,
    studies: dict[str, Findings],
    published: dict[str, Findings] | None = None,
    is_published: bool = False,
) -> None:
    sections = [
        section | _files(folder, store, section["findings"]) for section in _sections(studies)
    ]
    write_json(folder / "claims.json", claims_of(studies))
    environment = Environment(
        loader=PackageLoader("repro.report", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": str}
    runs_page = environment.get_template("runs.html").render(
        root="",
        here="runs",
        is_published=is_published,
        has_published=bool(published),
        explorer=explorer_data(store),
        skipped=store.skipped,
    )
    write_file(folder / "runs.html", runs_page)
    page = environment.get_template("index.html").render(
        sections=sections,
        published=[s for s in _sections(published or {}) if s["findings"].plan.slots],
        is_published=is_published,
        written=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z"),
    )
    write_file(folder / "index.html", page)


def _sections(studies: dict[str, Findings]) -> list[dict[str, Any]]:
    return [
        {
            "anchor": f"study-{number}",
            "command": findings.plan.command or shlex.join(["repro", "study", name]),
            "findings": findings,
        }
        for number, (name, findings) in enumerate(studies.items())
    ]


def _files(folder: Path, store: Store, findings: Findings) -> dict[str, Any]:
    """Write a study's tables and figures, and return them for the page."""
    name, tables, figures = findings.plan.name, tables_of(findings), []
    for kind in ("md", "tex", "csv"):  # an earlier plan may have left a paired table
        (folder / "tables" / f"{name}_paired.{kind}").unlink(missing_ok=True)
    for stem, table in tables.items():
        for kind, text in (("md", table.markdown), ("tex", table.latex), ("csv", table.csv)):
            write_file(folder / "tables" / f"{stem}.{kind}", text())
    for stem, caption in update_figures(findings, store, folder / "figures").items():
        png = base64.b64encode((folder / "figures" / f"{stem}.png").read_bytes()).decode()
        figures.append({"caption": caption, "png": png})
    further = {kind: tables.get(f"{name}_{kind}") for kind in ("arms", "paired")}
    return {"table": tables[name], "figures": figures} | further
