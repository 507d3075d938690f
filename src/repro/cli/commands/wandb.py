"""Weights & Biases beyond the live mirror. Both actions need `wandb login`.

  repro wandb upload [RUN ...]    send runs made offline or with W&B off, and the studies' verdicts
  repro wandb dashboard           save a workspace and a report for the project

wandb.project=, wandb.entity= and output_dir= apply as in `repro train`.
"""

import argparse

from repro.cli.arguments import add_config_arguments
from repro.compose.composer import Composer
from repro.compose.overrides import key_of
from repro.config.run import RunConfig
from repro.errors import UserError
from repro.report.wandb_study import log_study
from repro.report.write import write_report
from repro.runs.query import select
from repro.runs.store import Store
from repro.tracking.wandb_logger import WandbLogger, choose_mode, is_uploaded


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("upload", "dashboard"))
    add_config_arguments(parser)


def run(args: argparse.Namespace) -> int:
    composer, words = Composer(args.config_dir), [w for w in args.overrides if "=" in w]
    config = composer.config(words)
    if choose_mode(config.wandb) != "online":
        raise UserError("W&B is not online: run `wandb login`, and leave WANDB_MODE unset.")
    store = Store(config.output_dir)
    studies = [f for f in write_report(store, composer.studies()).studies.values() if f.plan.slots]
    if args.action == "dashboard":
        from repro.report.wandb_dashboard import save_dashboard

        for url in save_dashboard(config.wandb, studies):
            print(f"Saved {url}")
        return 0

    named = [word for word in args.overrides if word not in words]
    typed = {key_of(word).removeprefix("wandb.") for word in words} & {"project", "entity"}
    where = {key: getattr(config.wandb, key) for key in typed | {"mode"}}
    runs = [
        run for run in select(store, named) if run.result and (typed or not is_uploaded(run.folder))
    ]
    sent = {}
    for run in runs:
        stored = RunConfig.parse(run.config | {"output_dir": config.output_dir})
        with WandbLogger(stored.replace("wandb", **where), run.folder) as mirror:
            mirror.log(run.folder.rows())
        sent[run.id] = is_uploaded(run.folder)
    for findings in [] if named else studies:
        sent[findings.plan.name] = log_study(findings, store, config.wandb)
    if lost := [name for name, arrived in sent.items() if not arrived]:
        raise UserError(f"{', '.join(lost)} did not reach W&B. The same command tries again.")
    print(f"Sent {len(runs)} run(s){'' if named else f' and {len(studies)} studies'}.")
    return 0
