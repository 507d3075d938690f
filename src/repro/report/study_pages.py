"""Write what a report has for each study: its tables, its figures, and the pages that show them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

from repro.report.figure_cache import remove_figure, update_figures
from repro.report.site import Site
from repro.report.tables import tables_of
from repro.report.verdicts import Findings
from repro.runs.store import Store
from repro.studies.figures import Picture

TABLE_ENDINGS = ("", "_arms", "_paired")  # after the study's name
TABLE_FORMATS = ("md", "tex", "csv")


@dataclass(frozen=True)
class ShownFigure:
    findings: Findings
    name: str
    caption: str
    files: str  # the path of its PNG, PDF and CSV, without the suffix
    page: str
    size: tuple[int, int]  # in pixels

    @property
    def has_shades(self) -> bool:
        """Whether its shades stand for values, so that dark mode must not invert it."""
        spec = self.findings.plan.study.figures.get(self.name)
        return spec is not None and any(isinstance(panel, Picture) for panel in spec.panels)


def write_study(site: Site, store: Store, findings: Findings, apart: bool) -> list[ShownFigure]:
    """Write a study's files and pages, and return its figures.

    The figures go `apart`, into a folder of their own, if another study's have the same names.
    """
    name, tables = findings.plan.name, tables_of(findings)
    _remove_tables(site.folder, name, keep=tables)
    for stem, table in tables.items():
        for kind, text in zip(TABLE_FORMATS, (table.markdown, table.latex, table.csv), strict=True):
            site.file(f"tables/{stem}.{kind}", text())

    figures, inner = [], f"{name}/" * apart
    for stem, caption in update_figures(findings, store, site.folder / "figures" / inner).items():
        files, page = f"figures/{inner}{stem}", f"gallery/{inner}{stem}.html"
        with Image.open(site.folder / f"{files}.png") as image:
            figures.append(ShownFigure(findings, stem, caption, files, page, image.size))

    shared: dict[str, Any] = {"findings": findings, "figures": figures}
    for figure in figures:
        site.page(figure.page, "figure.html", figure=figure, **shared)
    site.page(f"studies/{name}.html", "study.html", tables=tables, arms=_arms(findings), **shared)
    return figures


def remove_others(folder: Path, studies: dict[str, Findings], figures: list[ShownFigure]) -> None:
    """Delete the files of studies that are gone or were never run, and of figures that are gone."""
    started = {name for name, findings in studies.items() if findings.plan.slots}
    tables = {name + ending for name in started for ending in TABLE_ENDINGS}
    for name in {*studies, *(page.stem for page in folder.glob("studies/*.html"))} - started:
        _remove_tables(folder, name, keep=tables)
        (folder / "studies" / f"{name}.html").unlink(missing_ok=True)
    for page in set(folder.glob("gallery/**/*.html")) - {folder / f.page for f in figures}:
        remove_figure(folder / "figures" / page.parent.relative_to(folder / "gallery"), page.stem)
        page.unlink(missing_ok=True)


def _remove_tables(folder: Path, name: str, keep: Iterable[str]) -> None:
    for stem in {name + ending for ending in TABLE_ENDINGS}.difference(keep):
        for kind in TABLE_FORMATS:
            (folder / "tables" / f"{stem}.{kind}").unlink(missing_ok=True)


def _arms(findings: Findings) -> list[dict[str, Any]]:
    """List each trained arm's runs, and count its trials by status."""
    arms = []
    for name, arm in findings.plan.study.trained_arms.items():
        results = [result for result in findings.results.all if result.trial.arm == name]
        statuses = Counter("blew up" if r.run and r.run.blew_up else r.status for r in results)
        runs = list({r.run.id: r.run for r in results if r.run}.values())
        arms.append({"label": arm.label, "statuses": statuses, "runs": runs})
    return arms
