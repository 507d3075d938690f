"""Write the report from the stored runs, without training anything.

It goes to OUTPUT_DIR/report/, as index.html, claims.json, tables/ and figures/.
"""

import argparse

from repro.cli.arguments import add_config_arguments
from repro.compose.composer import Composer
from repro.report.tables import scoreboard
from repro.report.write import write_report
from repro.runs.store import Store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)


def run(args: argparse.Namespace) -> int:
    composer = Composer(args.config_dir)
    report = write_report(Store(composer.config(args.overrides).output_dir), composer.studies())
    if started := [findings for findings in report.studies.values() if findings.plan.slots]:
        print(f"{scoreboard(started).text()}\n")
    if report.published_page:
        print(f"The project's published results are in {report.published_page}")
    print(f"The report is {report.page}")
    return 0
