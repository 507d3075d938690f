"""Train the runs that a study lacks, then judge its claims and write the report.

  repro study table1
  repro study figure6 budget=quick data_dir=~/data
  repro study paper --dry-run

`paper` and `techniques` are suites: each runs many studies, and skips any whose data is missing.
seeds=N runs the study's first N seeds. Any other override applies to every run.
"""

import argparse
from collections.abc import Iterable

from repro.cli.arguments import add_config_arguments
from repro.cli.summary import exit_status, print_summary
from repro.compose.composer import Composer
from repro.launch.study import StudyRunner, TrialState
from repro.report.tables import scoreboard, tables_of
from repro.text import columns, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a file of conf/study, such as table1")
    add_config_arguments(parser)
    parser.add_argument(
        "--dry-run", action="store_true", help="list the runs and their state, and train nothing"
    )


def run(args: argparse.Namespace) -> int:
    name = args.name.removeprefix("study=")
    runner = StudyRunner(Composer(args.config_dir), name, args.overrides, args.dry_run)
    if args.dry_run:
        _print_trials(runner.trials())
        runner.announce_cost()
        return 0

    result = runner.run()
    if result.summary:
        print_summary(result.summary)
    findings = result.findings
    tables = [scoreboard(findings)] if result.is_suite else tables_of(findings[0]).values()
    print("".join(f"\n{table.text()}\n" for table in tables))
    if result.missing_data:
        print(
            printable(f"Left out because their data is missing: {', '.join(result.missing_data)}.")
        )
    print(printable(f"The report is {result.page}"))
    return exit_status(result.summary) if result.summary else 0


def _print_trials(trials: Iterable[TrialState]) -> None:
    rows = [
        [t.study, t.arm, t.seed, t.id, t.state, " ".join(f"{k}={v}" for k, v in t.point.items())]
        for t in trials
    ]
    print(columns(["study", "arm", "seed", "id", "state", "point"], rows))
