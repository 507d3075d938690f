"""Train the runs that a study lacks, then judge its claims and write the report.

  repro study table1
  repro study table3 budget=quick seeds=1 data_dir=~/data

seeds=N runs seeds 0 to N - 1. Any other override applies to every run.
"""

import argparse
import logging
import math

from repro.cli.compose import Composer, add_config_arguments
from repro.cli.overrides import command_line, is_for_hydra, key_of, take
from repro.cli.sweeper.sweeper import Job, Sweeper
from repro.errors import UserError
from repro.report.tables import study_table
from repro.report.upload import log_study
from repro.report.write import write_report
from repro.runs.identity import recipe
from repro.runs.store import Store
from repro.studies.plan import Plan, Slot, differences
from repro.studies.spec import Study, Variant
from repro.text import columns, duration
from repro.training.protocols import phase_count
from repro.training.setup import load_images
from repro.training.speed import measure_speed

log = logging.getLogger(__name__)

SHORT = 20_000  # training images; a study under this is over before an estimate would be
USUAL_EPOCHS = 300  # for an arm that does not say how many it expects


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a file of conf/study, such as table1")
    add_config_arguments(parser)
    parser.add_argument("--dry-run", action="store_true", help="list the runs and their state")


def run(args: argparse.Namespace) -> int:
    composer, name = Composer(args.config_dir), args.name.removeprefix("study=")
    study, sweeper = composer.study(name), Sweeper(composer, args.overrides)
    plan, jobs = make_plan(name, study, args.overrides, sweeper)
    config = jobs[0].asked
    if args.dry_run:
        rows = [[*job.values.values(), job.folder.id, job.status] for job in jobs]
        print(columns(["arm", "seed", "id", "state"], rows))
        _say_cost(study, jobs, sweeper)
        return 0

    store = Store(config.output_dir)
    plan.save(store)
    _say_cost(study, jobs, sweeper)
    sweeper.run(jobs)
    status = sweeper.summarise(jobs)
    report = write_report(store, composer.studies())
    print(f"\n{study_table(report.studies[name]).text()}\n")
    if any(job.outcome for job in jobs) and not sweeper.signal:
        log_study(report.studies[name], store, config.wandb)
    print(f"The report is {report.page}")
    return status


def make_plan(
    name: str, study: Study, typed: list[str], sweeper: Sweeper
) -> tuple[Plan, list[Job]]:
    seeds, words = take([word for word in typed if not is_for_hydra(word)], "seeds")
    if "seed" in map(key_of, words):
        raise UserError("seed: a study fixes its seeds. seeds=N runs the first N of them.")
    if seeds is not None and not (type(seeds) is int and 1 <= seeds <= 1000):
        raise UserError(f"seeds: must be a whole number from 1 to 1000, not {seeds!r}.")
    budget = str(take(words, "budget")[0] or "paper")
    variant = study.budgets.get(budget, Variant(note=""))

    jobs, changes, notes = [], [] if budget == "paper" else [f"budget={budget}"], [variant.note]
    for arm_name, arm in study.arms.items():
        own = [*study.overrides, *arm.overrides]
        overrides = [*own, *variant.overrides, *variant.arms.get(arm_name, []), *words]
        for seed in range(seeds or variant.seeds or study.seeds):
            config = sweeper.composer.config([*overrides, f"seed={seed}"])
            config = config.replace("wandb", group=config.wandb.group or name, job_type=arm_name)
            config = config.model_copy(
                update={"name": config.name or f"{name}-{arm_name}-seed{seed}"}
            )
            jobs.append(sweeper.job(config, {"arm": arm_name, "seed": seed}, any_precision=True))

        actual = jobs[-1].settled
        intended = sweeper.composer.config([*own, f"seed={actual.seed}"])
        data = intended.dataset.spec().get("name")
        if actual.origin.data == f"{data}-folders":
            notes.append(
                f"The complete {data} was read from class folders, which have lost its order, so "
                "the validation set is a seeded, stratified draw and not the last images."
            )
        if actual.origin.data == f"{data}-folders" or "official" not in intended.dataset.spec():
            data = actual.origin.data if intended.dataset == actual.dataset else data
        intended = intended.replace("origin", data=data, sources=actual.origin.sources)
        changes += differences(recipe(intended), recipe(actual))

    plan = Plan(
        name=name,
        study=study,
        budget=budget,
        slots=[Slot(**job.values, ids=[folder.id for folder in job.folders]) for job in jobs],
        changes=list(dict.fromkeys(changes)),
        notes=[note for note in dict.fromkeys(notes) if note],
        command=command_line("study", [name, *typed]),
    )
    return plan, jobs


def _say_cost(study: Study, jobs: list[Job], sweeper: Sweeper) -> None:
    left = [(job, _images_left(job, study)) for job in jobs if not job.done]
    if (total := sum(images for _, images in left)) < SHORT:
        return
    if sweeper.on_cluster:
        log.info("This takes about %.1f million training images.", total / 1e6)
        return
    speeds: dict[str, float] = {}
    for job, _ in left:
        if (arm := job.values["arm"]) not in speeds:
            data = load_images(job.settled)
            speeds[arm] = measure_speed(job.settled, data.shape, len(data.classes))
    log.info(
        "This takes about %s on this machine: %.1f million training images at %s a second. "
        "Ctrl-C saves; budget=quick takes minutes.",
        duration(seconds := sum(images / speeds[job.values["arm"]] for job, images in left)),
        total / 1e6,
        f"{total / seconds:,.0f}",
    )


def _images_left(job: Job, study: Study) -> float:
    config = job.settled
    epochs: float = study.arms[job.values["arm"]].epochs or USUAL_EPOCHS
    epochs = min(epochs, phase_count(config) * (config.trainer.max_epochs or math.inf))
    examples = len(load_images(config).y_train) * (1 - config.split.valid / config.split.of)
    trained = len(job.folder.rows()) if job.run and not config.force else 0
    return max(epochs - trained, 1) * min(examples, config.trainer.max_examples or math.inf)
