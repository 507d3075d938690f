"""Check that this machine can train, and list what it has. On a new GPU, run this first.

  repro doctor
  repro doctor trainer.device=cpu data_dir=~/data

It downloads nothing and keeps nothing. The exit status is 1 if a check fails.
"""

import argparse

from repro import doctor
from repro.cli.arguments import add_config_arguments
from repro.compose.composer import Composer
from repro.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)


def run(args: argparse.Namespace) -> int:
    failures = 0
    for finding in doctor.examine(Composer(args.config_dir), args.overrides):
        print(printable(f"{finding.status:8}{finding.subject:16}{finding.text}"), flush=True)
        failures += finding.status == "FAILED"
    print(f"\n{failures} of the checks failed." if failures else "\nThis machine is ready.")
    return 1 if failures else 0
