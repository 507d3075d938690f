"""Train the runs that a study lacks, then judge its claims and write the report.

  repro study table1
  repro study table3 budget=quick seeds=1 data_dir=~/data

seeds=N runs seeds 0 to N - 1. Any other override applies to every run.
"""

import argparse

from repro.cli.compose import Composer, add_config_arguments
from repro.cli.cost import say_cost
from repro.cli.planning import make_plan
from repro.cli.sweeper.sweeper import Sweeper
from repro.report.tables import study_table
from repro.report.upload import log_study
from repro.report.write import write_report
from repro.runs.store import Store
from repro.studies.plan import saved_plans
from repro.text import columns


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a file of conf/study, such as table1")
    add_config_arguments(parser)
    parser.add_argument("--dry-run", action="store_true", help="list the runs and their state")


def run(args: argparse.Namespace) -> int:
    composer, name = Composer(args.config_dir), args.name.removeprefix("study=")
    study, sweeper = composer.study(name), Sweeper(composer, args.overrides, args.dry_run)
    plan, jobs = make_plan(name, study, args.overrides, sweeper)
    config = jobs[0].asked
    if args.dry_run:
        rows = [[*job.values.values(), job.folder.id, job.status] for job in jobs]
        print(columns(["arm", "seed", "id", "state"], rows))
        say_cost(study, jobs, sweeper.launcher.on_cluster)
        return 0

    store = Store(config.output_dir)
    if (before := saved_plans(store).get(name)) and plan.changes and not before.changes:
        print(f"This takes the place of {name} in the report. To bring it back: {before.command}")
    plan.save(store)
    say_cost(study, jobs, sweeper.launcher.on_cluster)
    sweeper.run(jobs)
    status = sweeper.summarise(jobs)
    report = write_report(store, composer.studies())
    print(f"\n{study_table(report.studies[name]).text()}\n")
    if any(job.outcome for job in jobs) and not sweeper.launcher.signal:
        log_study(report.studies[name], store, config.wandb)
    print(f"The report is {report.page}")
    return status
