"""Send finished runs to Weights & Biases, or build its dashboard. Both need `wandb login`.

  repro wandb upload [RUN ...]    send runs made offline or with W&B off, and the studies' verdicts
  repro wandb dashboard           save a workspace and a report for the project

wandb.project=, wandb.entity= and output_dir= apply as in `repro train`.
"""

import argparse

from repro.cli.arguments import add_config_arguments, split_overrides
from repro.compose.composer import Composer
from repro.launch.upload import publish_dashboard, upload


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("upload", "dashboard"))
    add_config_arguments(parser)


def run(args: argparse.Namespace) -> int:
    composer = Composer(args.config_dir)
    references, overrides = split_overrides(args.overrides)
    if args.action == "dashboard":
        for url in publish_dashboard(composer, overrides):
            print(f"Saved {url}")
        return 0
    sent = upload(composer, references, overrides)
    studies = "" if references else f" and {len(sent.studies)} studies"
    print(f"Sent {len(sent.runs)} run(s){studies}.")
    return 0
