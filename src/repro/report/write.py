"""Write OUTPUT_DIR/report/: the pages, claims.json, the tables and the figures."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from repro.files import write_json
from repro.report import overview
from repro.report.explorer import write_explorer
from repro.report.figure_cache import figures_in, matplotlib_version
from repro.report.headlines import counts_by_source
from repro.report.site import Site
from repro.report.snapshot import Snapshot, file_version
from repro.report.study_pages import ShownFigure, remove_others, write_study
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
    """Judge every study in the store. A `known` study that was never started appears as not run."""
    plans = _plans(store, known)
    return {name: Findings.of(plan, store, known.get(name)) for name, plan in plans.items()}


def claims_of(studies: dict[str, Findings]) -> list[dict[str, Any]]:
    return [judged.summary() for findings in studies.values() for judged in findings.judgements]


def write_report(store: Store, known: dict[str, Study]) -> Report:
    """Write the report of an output folder.

    If the folder holds published results, they get a report of their own in `published/`.
    """
    return ReportWriter(store, known).write()


@dataclass(frozen=True)
class _Written:
    """A study as it was last written, with the state of everything that it was made from."""

    state: list[Any]
    findings: Findings
    figures: list[ShownFigure]


class ReportWriter:
    """Writes a report, and when asked again, judges and writes only the studies that changed."""

    def __init__(self, store: Store, known: dict[str, Study], site: Site | None = None) -> None:
        self.store, self.known = Snapshot(store), known
        self.site = site or Site(
            store.root / "report",
            is_published=(store.root / "claims.json").is_file(),  # only published results have it
            has_published=any(store.published.root.glob("studies/[!.]*.json")),
        )
        self._written: dict[str, _Written] = {}

    def write(self, explorer: bool = True) -> Report:
        """Bring the report up to date. Without `explorer`, the explorer's data stay as they are."""
        site, store = self.site, self.store
        store.refresh()
        self._update_studies()
        studies = {name: written.findings for name, written in self._written.items()}
        figures = [figure for written in self._written.values() for figure in written.figures]
        remove_others(site.folder, studies, figures)
        site.file("claims.json", json.dumps(claims_of(studies), indent=1, allow_nan=False) + "\n")
        if explorer:
            write_explorer(site.folder, store)
            site.page("runs.html", "runs.html", "runs")

        shared = {"studies": list(studies.values()), "counts": counts_by_source(studies.values())}
        site.page("claims.html", "claims.html", "claims", **shared)
        shared |= {"entries": overview.entries(studies), "skipped": store.skipped}
        if site.is_published:
            shelves = overview.shelves(figures)
            site.page("index.html", "published.html", "index", shelves=shelves, **shared)
        else:
            shared |= overview.own_work(store) | {"published": self._published_entries}
            written = datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z")
            site.page("index.html", "index.html", "index", figures=figures, at=written, **shared)
        their_page = site.folder / "published/index.html" if site.has_published else None
        return Report(site.folder / "index.html", studies, their_page)

    def _update_studies(self) -> None:
        plans, written = _plans(self.store, self.known), {}
        names = {name: figures_in(plan) for name, plan in plans.items() if plan.slots}
        owners = {figure: name for name, figures in names.items() for figure in figures}
        for name, plan in plans.items():
            apart = any(owners[figure] != name for figure in names.get(name, []))
            state = [plan, apart, self.store.state_of(plan)]
            if name in self._written and self._written[name].state == state:
                written[name] = self._written[name]
                continue
            findings = Findings.of(plan, self.store, self.known.get(name))
            figures = write_study(self.site, self.store, findings, apart) if plan.slots else []
            written[name] = _Written(state, findings, figures)
        self._written = written

    @cached_property
    def _published_entries(self) -> list[dict[str, Any]]:
        """The published results' entries of the paper's tables.

        Their report is written first, unless its stamp says that it is up to date and complete.
        """
        if not self.site.has_published:
            return []
        store, folder = self.store.published, self.site.folder / "published"
        stamp = folder / f".stamp-{_inputs_digest(store, self.known)}"
        with suppress(OSError, ValueError, KeyError, TypeError):
            saved = json.loads(stamp.read_bytes())
            if all((folder / path).is_file() for path in saved["files"]):
                return list(saved["entries"])
        for earlier in folder.glob(".stamp-*"):
            earlier.unlink(missing_ok=True)
        site = Site(folder, is_published=True, is_nested=True)
        entries = overview.entries(ReportWriter(store, self.known, site).write().studies)
        files = [str(path.relative_to(folder)) for path in folder.rglob("[!.]*.*")]
        write_json(stamp, {"entries": entries, "files": files})
        return entries


def _plans(store: Store, known: dict[str, Study]) -> dict[str, Plan]:
    return {name: Plan(name=name, study=study) for name, study in known.items()} | saved_plans(
        store
    )


def _inputs_digest(store: Store, known: dict[str, Study]) -> str:
    """Hash the store's results, the studies' files and the code that shows them."""
    files = [*store.root.rglob("*.json*"), *Path(__file__).parents[1].rglob("*.*")]
    versions = sorted((str(f), file_version(f)) for f in files if f.suffix != ".pyc")
    return digest([versions, [(n, s.dump()) for n, s in known.items()], matplotlib_version()])
