"""Copy finished work to outputs/published, and write docs/results.md and the README's table anew.

  python scripts/publish.py OUTPUT_DIR table1 search-3fa81c 5735f8

Each name is a study, a sweep or search, or a run. A run that is named brings its weights.
Logs, checkpoints and this machine's paths stay behind, and the rows are made smaller. Of a run's
predictions, only the indices of the misclassified test examples are kept.
"""

import json
import math
import shlex
import shutil
import sys
from pathlib import Path

import results

from repro.compose.overrides import is_for_hydra, key_of
from repro.config.run import RunConfig
from repro.errors import UserError
from repro.files import write_file
from repro.report.misclassified import SUMMARY, Misclassified
from repro.runs.folder import FINISHED, Row
from repro.runs.store import Run, Store, shipped_names
from repro.studies.plan import Plan, Trial, saved_plans
from repro.studies.sweep import Sweep, saved_sweeps

LOCAL = ("data_dir", "output_dir", "wandb.mode", "trainer.max_time")
DIGITS = 6  # enough to keep an error on up to 100,000 examples exact
# Layer statistics are kept for at most this many epochs, this far apart, and for the last.
MOST_KEPT, LEAST_APART = 10, 10
OCCASIONAL = ("layers/", "train/images_per_second")


def publish(source: Store, target: Store, names: list[str]) -> None:
    plans, sweeps = saved_plans(source), {sweep.name: sweep for sweep in saved_sweeps(source)}
    needed = _needed_elsewhere(target, names)
    for name in names:
        if name in plans:
            _study(plans[name], source, target, needed)
        elif name in sweeps:
            _sweep(sweeps[name], source, target, needed)
        else:
            run = Run.read(source.find(name, or_published=False))
            if run.status != "completed":
                raise UserError(f"Run {run.id} is {run.status}.")
            _run(run, target, "weights.pt", "evaluation.json")
    _prune(target)


def _needed_elsewhere(target: Store, names: list[str]) -> set[str]:
    """Find the published runs that have weights, or probes for a study not in `names`.

    Another machine's run with the same id must not replace these, or those files would be lost.
    """
    plans = [plan for name, plan in saved_plans(target).items() if name not in names]
    probed = {i for plan in plans for trial in plan.slots if trial.probes for i in trial.ids}
    return probed | {run_id for run_id in target.ids() if target.folder(run_id).weights.exists()}


def _stays(run: Run, target: Store, needed: set[str]) -> bool:
    """Return whether a different published run with this id must be kept, and warn if so."""
    contested = run.id in needed and run.status in FINISHED and target.folder(run.id).result()
    if not contested or _is_published(run, target):
        return False
    print(
        f"Warning: the published run {run.id} stays in place of yours, since its weights or probes "
        "are in use. To replace it, name the run itself.",
        file=sys.stderr,
    )
    return True


def _is_published(run: Run, target: Store) -> bool:
    """Return whether this run is published with the same weights, and not only the same id."""
    published = target.folder(run.id).result()
    return bool(published) and published["weights_sha256"] == run.result.get("weights_sha256")


def _prune(target: Store) -> None:
    """Delete the runs and toy results that no published study or sweep refers to any more."""
    wanted = {i for plan in saved_plans(target).values() for trial in plan.slots for i in trial.ids}
    wanted |= {point.id for sweep in saved_sweeps(target) for point in sweep.points}
    if target.skipped:  # an unreadable record might refer to any of them
        return
    for folder in map(target.folder, set(target.ids()) - wanted):
        if not folder.weights.exists():
            shutil.rmtree(folder.path)
    for path in target.records("toys"):
        if path.stem not in wanted:
            path.unlink()


def _study(plan: Plan, source: Store, target: Store, needed: set[str]) -> None:
    for trial in plan.slots:
        if (toy := source.record("toys", trial.ids[0])).exists():
            write_file(target.record("toys", trial.ids[0]), toy.read_bytes())
        elif (run := trial.run(source)) and not _stays(run, target, needed):
            probes = [f"probes/{probe}.json" for probe in trial.probes.values()]
            _run(run, target, *probes, *(["evaluation.json"] if plan.study.table else []))
    trials = [_own_run_first(trial, source) for trial in plan.slots]
    plan.model_copy(update={"command": _command(plan.command), "slots": trials}).save(target)


def _own_run_first(trial: Trial, source: Store) -> Trial:
    """Put the id of the run that the study used first, since a report takes the first it finds.

    The same seed may already be published in another precision.
    """
    if not (run := trial.run(source)):
        return trial
    return trial.model_copy(update={"ids": sorted(trial.ids, key=lambda other: other != run.id)})


def _sweep(sweep: Sweep, source: Store, target: Store, needed: set[str]) -> None:
    for run in filter(None, (source.run(point.id) for point in sweep.points)):
        if not _stays(run, target, needed):
            _run(run, target)
    winner = sweep.winner and _command(sweep.winner)
    sweep.model_copy(update={"command": _command(sweep.command), "winner": winner}).save(target)


def _run(run: Run, target: Store, *extras: str) -> None:
    if run.status not in FINISHED:
        return
    config = RunConfig.parse(run.config | {"data_dir": None, "output_dir": "outputs/published"})
    if "path" in config.dataset.spec():
        raise UserError(f"Run {run.id} is on data that others do not have.")
    if source := config.init.spec().get("run"):
        source = Path(str(source)).name  # the id of a run that was named by its folder
        if source not in shipped_names() and not target.folder(source).weights.exists():
            raise UserError(
                f"Run {run.id} starts from the weights of run {source}, which others do not have. "
                "Name that run first, to publish it with its weights."
            )
        config = config.replace("init", run=source)
    folder = target.folder(run.id)
    if run.status != "completed" or not _is_published(run, target):
        shutil.rmtree(folder.path, ignore_errors=True)  # another machine's run, with its probes
    config = config.replace("origin", overrides=_portable(run.overrides), config_dir=None)
    folder.write_config(config.replace("wandb", mode="auto"))
    if "evaluation.json" in extras and config.origin.data == "mnist":  # whose licence allows it
        extras += ("mistakes.png",)
    if not (folder / "metrics.jsonl").exists():  # never thin a published history twice
        lines = [json.dumps(row, separators=(",", ":")) for row in smaller(run.folder.rows())]
        write_file(folder / "metrics.jsonl", "".join(f"{line}\n" for line in lines))
    if misclassified := Misclassified.read(run):
        write_file(folder / SUMMARY, misclassified.to_json())
    for name in ("result.json", *extras):
        if (run.folder / name).exists():
            write_file(folder / name, (run.folder / name).read_bytes())


def smaller(rows: list[Row]) -> list[Row]:
    """Shrink a run's history: round it, and keep layer statistics and speed for few epochs."""
    read = [n for n, row in enumerate(rows) if any(key.startswith("layers/") for key in row)]
    apart = max(LEAST_APART, math.ceil(len(read) / MOST_KEPT))
    kept = {0, *read[::apart], *read[-1:]}
    return [
        {
            key: float(f"{value:.{DIGITS}g}") if isinstance(value, float) else value
            for key, value in row.items()
            if n in kept or not key.startswith(OCCASIONAL)
        }
        for n, row in enumerate(rows)
    ]


def _portable(overrides: list[str]) -> list[str]:
    """Leave out the overrides that are about this machine, and name a source run by its id."""
    return [
        f"init.run={_as_ids(override)}" if key_of(override) == "init.run" else override
        for override in overrides
        if key_of(override) not in LOCAL and not is_for_hydra(override)
    ]


def _as_ids(override: str) -> str:
    """Return an override's value, or its swept values, with each folder cut to its name."""
    values = override.partition("=")[2].split(",")
    return ",".join(Path(value.strip("'\"")).name for value in values)


def _command(line: str) -> str:
    return shlex.join(_portable(shlex.split(line)))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    try:
        publish(Store(Path(sys.argv[1])), results.published(), sys.argv[2:])
    except UserError as error:
        sys.exit(f"Error: {error}")
    results.write()
