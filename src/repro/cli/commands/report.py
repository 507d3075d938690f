"""Write the report from the stored runs, without training anything.

It goes to OUTPUT_DIR/report/. Open index.html there, or runs.html to explore the runs.

  repro report
  repro report --serve
"""

import argparse
from contextlib import suppress
from pathlib import Path

from repro.cli.arguments import add_config_arguments
from repro.compose.composer import Composer
from repro.compose.study_files import load_studies
from repro.errors import UserError
from repro.report.live import LiveReport
from repro.report.server import ReportServer
from repro.report.tables import scoreboard
from repro.report.write import ReportWriter
from repro.runs.store import Store

PORT = 8013


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument(
        "--serve",
        action="store_true",
        help="serve the report to this machine only, and follow running jobs, until Ctrl-C",
    )
    parser.add_argument(
        "--port", type=int, help=f"for --serve (default: {PORT}; if it is in use, any free one)"
    )


def run(args: argparse.Namespace) -> int:
    if args.port is not None and not args.serve:
        raise UserError("--port: is only used with --serve. Add that, or leave it out.")
    if args.port is not None and not 0 <= args.port <= 65535:
        raise UserError(f"--port: should be from 0 to 65535, not {args.port}.")
    composer = Composer(args.config_dir)
    writer = ReportWriter(Store(composer.config(args.overrides).output_dir), load_studies(composer))
    report = writer.write()
    if started := [findings for findings in report.studies.values() if findings.plan.slots]:
        print(f"{scoreboard(started).text()}\n")
    if report.published_page:
        print(f"The project's published results are in {report.published_page}")
    print(f"The report is {report.page}")
    if args.serve:
        _serve(report.page.parent, LiveReport(writer), PORT if args.port is None else args.port)
    return 0


def _serve(folder: Path, live: LiveReport, port: int) -> None:
    with ReportServer.on(port, folder, live) as server, suppress(KeyboardInterrupt):
        print(f"It is served at {server.url} to this machine only. Ctrl-C stops the server.")
        print(f"Watch running jobs at {server.url}runs.html", flush=True)
        server.serve_forever()
