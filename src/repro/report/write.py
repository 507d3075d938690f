"""Writing OUTPUT_DIR/report/."""

import base64
import shlex
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from repro.files import write_file, write_json
from repro.report.explorer import explorer_data
from repro.report.figures import draw, figure_names
from repro.report.tables import tables_of
from repro.report.verdicts import Findings
from repro.runs.store import Store
from repro.studies.plan import Plan, saved_plans
from repro.studies.spec import Study


@dataclass(frozen=True)
class Report:
    page: Path
    studies: dict[str, Findings]


def write_report(store: Store, known: dict[str, Study]) -> Report:
    """`known` studies that were never started appear too, as not run."""
    folder = store.root / "report"
    plans = {name: Plan(name=name, study=study) for name, study in known.items()}
    studies = {
        name: Findings.of(plan, store) for name, plan in (plans | saved_plans(store)).items()
    }

    sections: list[dict[str, object]] = []
    for name, findings in studies.items():
        tables = tables_of(findings)
        for stem, table in tables.items():
            for kind, text in (("md", table.markdown), ("tex", table.latex), ("csv", table.csv)):
                write_file(folder / "tables" / f"{stem}.{kind}", text())
        for stem in figure_names(findings):  # or another plan's figure would pass for this one's
            for kind in ("png", "pdf", "csv"):
                (folder / "figures" / f"{stem}.{kind}").unlink(missing_ok=True)
        figures = []
        for drawing in draw(findings, store):
            png = base64.b64encode(drawing.write(folder / "figures")).decode()
            figures.append({"caption": drawing.caption, "png": png})
        sections.append(
            {
                "anchor": f"study-{len(sections)}",
                "command": findings.plan.command or shlex.join(["repro", "study", name]),
                "findings": findings,
                "table": tables[name],
                "arms": tables.get(f"{name}_arms"),
                "figures": figures,
            }
        )

    claims = [j.summary() for findings in studies.values() for j in findings.judgements]
    write_json(folder / "claims.json", claims)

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
        explorer=explorer_data(store),
        skipped=store.skipped,
        written=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z"),
    )
    write_file(folder / "index.html", page)
    return Report(folder / "index.html", studies)
