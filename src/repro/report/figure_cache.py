"""Keep a folder of figures up to date, drawing only those whose inputs have changed.

Beside a figure's PNG, PDF and CSV lies a hidden stamp, which says what it was drawn from. An
output folder may also come with ready-made figures in `figures/`, as the published results do.
Those are copied when their stamp fits, so a new clone need not even import matplotlib.
"""

import functools
import hashlib
import json
from dataclasses import asdict, dataclass
from importlib import metadata
from pathlib import Path
from typing import Self

from repro.errors import UserError
from repro.files import write_file, write_json
from repro.report.trial_results import TrialResult
from repro.report.verdicts import Findings
from repro.runs.identity import digest
from repro.runs.store import Store
from repro.studies.figures import Lines
from repro.studies.plan import Plan

FORMATS = ("csv", "pdf", "png")
READY_MADE = "figures"  # the folder of ready-made figures, inside an output folder
DRAWING_MODULES = (
    "axis", "curves", "drawing", "figures", "formats", "panels", "pictures", "trial_results",
)  # fmt: skip


@dataclass(frozen=True)
class Stamp:
    """What a figure's files were drawn from, and the caption that goes with them."""

    inputs: str
    matplotlib: str
    caption: str = ""
    png: str | None = None  # the file's hash, or None if there was nothing to draw

    @classmethod
    def read(cls, folder: Path, name: str) -> Self | None:
        """Read a figure's stamp. Returns None if it is damaged or does not match the files."""
        try:
            stamp = cls(**json.loads(_stamp_path(folder, name).read_bytes()))
            exist = [(folder / f"{name}.{kind}").is_file() for kind in FORMATS]
            if stamp.png is None:
                return None if any(exist) else stamp
            return stamp if all(exist) and stamp.png == _hash(folder / f"{name}.png") else None
        except (OSError, ValueError, TypeError):
            return None


def figures_in(plan: Plan) -> list[str]:
    """Name a study's figures. A study that defines none gets its learning curves."""
    return list(plan.study.figures) or [f"{plan.name}_curves"]


def figure_names(findings: Findings) -> list[str]:
    return figures_in(findings.plan)


def update_figures(findings: Findings, store: Store, folder: Path) -> dict[str, str]:
    """Bring a study's figures in `folder` up to date, and return their captions by name."""
    if not any(result.run or result.values for result in findings.results.all):
        for name in figure_names(findings):
            remove_figure(folder, name)
        return {}
    stamps = {name: _update(name, findings, store, folder) for name in figure_names(findings)}
    return {name: stamp.caption for name, stamp in stamps.items() if stamp.png}


def remove_figure(folder: Path, name: str) -> None:
    """Delete a figure. The stamp goes first, so that it never outlives the files."""
    for path in (_stamp_path(folder, name), *(folder / f"{name}.{kind}" for kind in FORMATS)):
        path.unlink(missing_ok=True)


def inputs_digest(name: str, findings: Findings) -> str:
    """Hash what decides a figure: its specification, its arms' results and the drawing code."""
    study, results = findings.plan.study, findings.results.all
    shown = set(study.trained_arms)
    if spec := study.figures.get(name):
        has_default_lines = any(isinstance(p, Lines) and not p.lines for p in spec.panels)
        shown = {line.arm for line in spec.references()} | (shown if has_default_lines else set())
    data = [
        (r.trial.arm, r.trial.seed, r.at, r.status, r.values if spec else _history(r))
        for r in results
        if r.trial.arm in shown
    ]
    arms = [(key, arm.label, bool(arm.toy)) for key, arm in study.arms.items()]
    return digest([spec and spec.dump(), arms, bool(findings.plan.changes), data, _drawing_code()])


@functools.cache
def matplotlib_version() -> str:
    return metadata.version("matplotlib")


def _update(name: str, findings: Findings, store: Store, folder: Path) -> Stamp:
    """Keep, copy or draw one figure, whichever is the least work."""
    inputs, version = inputs_digest(name, findings), matplotlib_version()
    ready_made = Stamp.read(store.root / READY_MADE, name)
    stamp = Stamp.read(folder, name)
    if stamp and stamp.inputs == inputs and (stamp.matplotlib == version or stamp == ready_made):
        return stamp

    remove_figure(folder, name)
    if ready_made and ready_made.inputs == inputs:
        stamp = ready_made
        for file in (f"{name}.{kind}" for kind in FORMATS if stamp.png):
            write_file(folder / file, (store.root / READY_MADE / file).read_bytes())
    else:
        from repro.report.figures import draw  # matplotlib is slow to import

        stamp = Stamp(inputs, version)
        if drawing := draw(name, findings, store):
            drawing.write(folder)
            stamp = Stamp(inputs, version, drawing.caption, _hash(folder / f"{name}.png"))
    write_json(_stamp_path(folder, name), asdict(stamp))
    return stamp


def _history(result: TrialResult) -> object:
    """Return what learning curves are drawn from. An unfinished run has a history too."""
    try:
        return result.values.get("valid_error"), result.run and result.run.folder.rows()
    except UserError:  # the run explorer reports the damage
        return None


@functools.cache
def _drawing_code() -> str:
    paths = (Path(__file__).with_name(f"{module}.py") for module in DRAWING_MODULES)
    return digest([path.read_text("utf-8") for path in paths])


def _stamp_path(folder: Path, name: str) -> Path:
    return folder / f".{name}.json"


def _hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
