"""Write the notes under a study's table: how it was run, and what went wrong."""

from collections import Counter

from repro.errors import suggest
from repro.report.trial_results import StudyResults
from repro.studies.spec import MeasuredCell


def study_notes(results: StudyResults) -> list[str]:
    plan = results.plan
    notes = [note for note in (plan.study.about, *plan.notes) if note]
    if plan.changes:
        notes.append(f"Not the study's own recipe: {', '.join(plan.changes)}.")
    runs = {r.run.id: r.run for r in results.all if r.run and r.run.result}
    if precisions := Counter(run.config["trainer"]["precision"] for run in runs.values()):
        counts = ", ".join(f"{count} in {name}" for name, count in sorted(precisions.items()))
        notes.append(f"Runs: {counts}.")
    for name, arm in plan.study.arms.items():
        of_arm = [r.run for r in results.all if r.run and r.trial.arm == name]
        if count := sum(run.blew_up for run in of_arm):
            notes.append(
                f"{arm.label}: the loss blew up, but stayed finite, in {count} of "
                f"{len(of_arm)} run(s)."
            )
    if inexact := sum(result.inexact_replay for result in results.all):
        notes.append(f"{inexact} run(s) were probed by retraining, which was not bit-identical.")
    return notes + _unmeasured_columns(results)


def _unmeasured_columns(results: StudyResults) -> list[str]:
    """Explain any table column whose measure no finished run has."""
    study = results.plan.study
    cells = [cell for row in study.table for cell in row.columns.values()]
    measures = [column.measure for column in study.columns]
    measures += [cell.measure for cell in cells if isinstance(cell, MeasuredCell)]
    known = {key for r in results.all if r.status == "completed" for key in r.values}
    return [
        f"No run has a value for the column of '{measure}'. {suggest(measure, known)}".strip()
        for measure in dict.fromkeys(measures)
        if known and measure and measure not in known
    ]
