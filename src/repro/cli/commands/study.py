"""Train the runs that a study lacks, then judge its claims and write the report.

  repro study table1
  repro study figure6 budget=quick data_dir=~/data
  repro study paper --dry-run

`paper` and `techniques` each run many studies, and go on past one whose data is missing.
seeds=N runs seeds 0 to N - 1. Any other override applies to every run.
"""

import argparse
import logging

from repro.cli.arguments import add_config_arguments
from repro.compose.composer import Composer
from repro.compose.overrides import is_for_hydra, take
from repro.errors import DataMissing, UserError
from repro.launch.cost import announce_cost
from repro.launch.planning import Work, make_plan
from repro.launch.sweeper import Sweeper
from repro.report.tables import scoreboard, tables_of
from repro.report.wandb_study import log_study
from repro.report.write import write_report
from repro.runs.store import Store
from repro.studies.plan import saved_plans
from repro.studies.spec import Study
from repro.text import columns

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a file of conf/study, such as table1")
    add_config_arguments(parser)
    parser.add_argument("--dry-run", action="store_true", help="list the runs and their state")


def run(args: argparse.Namespace) -> int:
    composer, name = Composer(args.config_dir), args.name.removeprefix("study=")
    known = composer.studies()  # a fault in any would otherwise wait until the report
    sweeper = Sweeper(composer, args.overrides, args.dry_run)
    works, left_out = _plan(name, args.overrides, sweeper)
    jobs = [job for work in works for job in work.jobs]
    toys = [toy for work in works for toy in work.toys]
    words = take([word for word in args.overrides if not is_for_hydra(word)], "seeds")[1]
    config = jobs[0].asked if jobs else composer.config(words)
    store = Store(config.output_dir)
    if args.dry_run:
        print(_listing(works, store))
        announce_cost(jobs, sweeper.launcher.on_cluster)
        return 0

    saved = saved_plans(store)
    for plan in (work.plan for work in works):
        if (before := saved.get(plan.name)) and plan.changes and not before.changes:
            print(f"This takes the place of {plan.name} in the report. To bring it back:")
            print(f"  {before.command}")
        plan.save(store)
    announce_cost(jobs, sweeper.launcher.on_cluster)
    unsolved = [toy for toy in toys if config.force or not toy.is_done(store)]
    if unsolved:
        log.info("Working out %d toy problems.", len(unsolved))
    for toy in unsolved:
        toy.run(store)
    status = 0
    if jobs:
        sweeper.run(jobs)
        status = sweeper.summarise(jobs)

    report = write_report(store, known)
    findings = [report.studies[work.plan.name] for work in works]
    tables = tables_of(findings[0]).values() if name in known else [scoreboard(findings)]
    print("".join(f"\n{table.text()}\n" for table in tables))
    for work, found in zip(works, findings, strict=True):
        news = any(job.outcome for job in work.jobs) or any(toy in unsolved for toy in work.toys)
        if news and not sweeper.launcher.signal:
            log_study(found, store, config.wandb)
    if left_out:
        print(f"Left out for want of data: {', '.join(left_out)}.")
    print(f"The report is {report.page}")
    return status


def _plan(name: str, typed: list[str], sweeper: Sweeper) -> tuple[list[Work], list[str]]:
    """The work of a study or of a suite's studies, and the names of those that lack their data."""
    asked = sweeper.composer.study(name)
    if isinstance(asked, Study):
        return [make_plan(name, asked, typed, sweeper)], []
    works, left_out = [], []
    for member in dict.fromkeys(asked.studies):
        if not isinstance(study := sweeper.composer.study(member), Study):
            raise UserError(f"study {name}: '{member}' is a list of studies. Name its own.")
        try:
            works.append(make_plan(member, study, typed, sweeper))
        except DataMissing as missing:
            log.warning("%s is left out. %s", member, " ".join(str(missing).split()))
            left_out.append(member)
    if not works:
        raise UserError(f"study {name}: none of its studies has its data.")
    return works, left_out


def _listing(works: list[Work], store: Store) -> str:
    rows = []
    for work in works:
        jobs, toys = iter(work.jobs), iter(work.toys)
        for slot in work.plan.slots:
            if work.plan.study.arms[slot.arm].toy:
                toy = next(toys)
                state = [toy.id, "completed" if toy.is_done(store) else "not started"]
            else:
                job = next(jobs)
                lacking = job.status == "completed" and not job.done
                state = [job.folder.id, "to be measured" if lacking else job.status]
            point = " ".join(f"{key}={value}" for key, value in slot.point.items())
            rows.append([work.plan.name, slot.arm, slot.seed, *state, point])
    return columns(["study", "arm", "seed", "id", "state", "point"], rows)
