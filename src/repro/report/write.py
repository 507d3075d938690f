"""Writing OUTPUT_DIR/report/."""

import base64
import shlex
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from repro.files import write_file, write_json
from repro.report.explorer import explorer_data
from repro.report.figures import draw, figure_names
from repro.report.tables import tables_of
from repro.report.verdicts import Findings
from repro.runs.identity import digest
from repro.runs.store import Store
from repro.studies.plan import Plan, saved_plans
from repro.studies.spec import Study


@dataclass(frozen=True)
class Report:
    page: Path
    studies: dict[str, Findings]
    published_page: Path | None = None


def findings_in(store: Store, known: dict[str, Study]) -> dict[str, Findings]:
    """`known` studies that were never started appear too, as not run."""
    plans = {name: Plan(name=name, study=study) for name, study in known.items()}
    return {name: Findings.of(plan, store) for name, plan in (plans | saved_plans(store)).items()}


def claims_of(studies: dict[str, Findings]) -> list[dict[str, Any]]:
    return [judged.summary() for findings in studies.values() for judged in findings.judgements]


def write_report(store: Store, known: dict[str, Study]) -> Report:
    """Published results get a report of their own inside it, and lend it their scoreboard."""
    folder, published = store.root / "report", store.published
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
    """Changes with the results, and with the code that shows them."""
    files = [*store.root.rglob("*.json*"), *Path(__file__).parent.rglob("*.*")]
    times = [(str(f), f.stat().st_mtime_ns) for f in sorted(files) if f.suffix != ".pyc"]
    return f"stamp-{digest([times, claims_of(studies)])}"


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
    page = environment.get_template("index.html").render(
        sections=sections,
        published=[s for s in _sections(published or {}) if s["findings"].plan.slots],
        is_published=is_published,
        explorer=explorer_data(store),
        skipped=store.skipped,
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
    """Writes a study's tables and figures, and returns them for the page."""
    name, tables, figures = findings.plan.name, tables_of(findings), []
    for kind in ("md", "tex", "csv"):  # this plan may have no pairs, where the last one had
        (folder / "tables" / f"{name}_paired.{kind}").unlink(missing_ok=True)
    for stem, table in tables.items():
        for kind, text in (("md", table.markdown), ("tex", table.latex), ("csv", table.csv)):
            write_file(folder / "tables" / f"{stem}.{kind}", text())
    for stem in figure_names(findings):  # or another plan's figure would pass for this one's
        for kind in ("png", "pdf", "csv"):
            (folder / "figures" / f"{stem}.{kind}").unlink(missing_ok=True)
    for drawing in draw(findings, store):
        png = base64.b64encode(drawing.write(folder / "figures")).decode()
        figures.append({"caption": drawing.caption, "png": png})
    further = {kind: tables.get(f"{name}_{kind}") for kind in ("arms", "paired")}
    return {"table": tables[name], "figures": figures} | further
