"""Search for good settings by coarse-to-fine random search, using only validation data.

Unless you give ranges, it searches the learning rate, its decay, weight decay (L2) and dropout.
The same command resumes an interrupted search.

  repro search experiment=mnist_mlp
  repro search 'optimizer.lr=tag(log,interval(0.01,1))' architecture.pieces=2,3,5 seed=0,1

A range is interval(a,b), tag(log,interval(a,b)), int(interval(a,b)), or a list a,b,c.
With several seeds, each trial is repeated for each seed.
The keys under `search.` set the stages: see conf/search/default.yaml.
"""

import argparse
import math

from repro.cli.arguments import add_config_arguments
from repro.cli.summary import exit_status, print_summary
from repro.compose.composer import Composer
from repro.launch.search import StageResult, run_search
from repro.text import columns, percent, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)


def run(args: argparse.Namespace) -> int:
    result = run_search(Composer(args.config_dir), args.overrides, on_stage=_print_stage)
    if result.best is None:
        return exit_status(result.stages[-1].summary)
    print(f"The best validation error is {percent(result.best.error)}. This trains the winner:")
    print(printable(result.winner or ""))
    return 0


def _print_stage(stage: StageResult) -> None:
    print_summary(stage.summary)
    rows = [
        [*trial.values.values(), "diverged" if math.isinf(trial.error) else percent(trial.error)]
        for trial in sorted(stage.trials, key=lambda trial: trial.error)
    ]
    if rows:
        print(f"\n{columns([*stage.trials[0].values, 'valid error'], rows)}\n")
